package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** An auto-ack consumer whose deliveries can be awaited. */
final class Inbox {
  final String consumerTag;
  private final BlockingQueue<Delivery> deliveries = new LinkedBlockingQueue<>();

  Inbox(Channel channel, String queue) throws IOException {
    consumerTag = channel.basicConsume(queue, true, (tag, d) -> deliveries.add(d), tag -> {});
  }

  /** Waits for the next delivery, which must have this body. */
  Delivery expect(String body) throws InterruptedException {
    var delivery = deliveries.poll(20, TimeUnit.SECONDS);
    Check.equal(body, delivery == null ? "no delivery" : new String(delivery.getBody(), UTF_8));
    return delivery;
  }

  /** Waits for a dead letter, and returns the newest entry of its x-death header. */
  Map<?, ?> expectDead(String body, String reason) throws InterruptedException {
    var history = (List<?>) expect(body).getProperties().getHeaders().get("x-death");
    var death = (Map<?, ?>) history.get(0);
    Check.equal(reason, death.get("reason").toString());
    return death;
  }
}
