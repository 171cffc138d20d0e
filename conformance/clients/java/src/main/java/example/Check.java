package example;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.ShutdownSignalException;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Callable;

/** Assertions that, unlike the assert statement, cannot be switched off. */
final class Check {
  private Check() {}

  static void equal(Object want, Object got) {
    if (!Objects.equals(want, got)) {
      throw new AssertionError("got " + got + ", want " + want);
    }
  }

  /** Checks that the broker answers a call by closing its channel with this code and text. */
  static void closesChannel(int code, String text, Callable<?> call) throws Exception {
    try {
      call.call();
    } catch (IOException e) {
      if (e.getCause() instanceof ShutdownSignalException signal
          && signal.getReason() instanceof AMQP.Channel.Close close
          && close.getReplyCode() == code
          && close.getReplyText().contains(text)) {
        return;
      }
      throw new AssertionError("got " + e.getCause() + ", want " + code + " " + text, e);
    }
    throw new AssertionError("succeeded, want " + code + " " + text);
  }
}
