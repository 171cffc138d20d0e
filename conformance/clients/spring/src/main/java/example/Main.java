package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.springframework.amqp.AmqpRejectAndDontRequeueException;
import org.springframework.amqp.core.AmqpAdmin;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.MessageListener;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.ClassPathXmlApplicationContext;

/** Spring AMQP against the broker at AMQP_URL, with the queues of rabbit.xml. */
public final class Main {
  private static final long PATIENCE_MS = 20_000;

  private final ApplicationContext context;
  private final RabbitTemplate template;
  private final AmqpAdmin admin;

  public static void main(String[] args) throws Exception {
    try (var context = new ClassPathXmlApplicationContext("rabbit.xml")) {
      var main = new Main(context);
      try {
        main.queueTtl();
        main.messageTtl();
        main.onlyTheHeadExpires();
        main.retryLoop();
        main.rpc();
      } finally {
        context.getBeansOfType(Queue.class).values().forEach(q -> main.admin.deleteQueue(q.getName()));
      }
    }
  }

  private Main(ApplicationContext context) {
    this.context = context;
    template = context.getBean(RabbitTemplate.class);
    admin = context.getBean(AmqpAdmin.class);
  }

  /** A message without an expiration lives as long as its queue's x-message-ttl. */
  private void queueTtl() {
    template.convertAndSend(queue("shortLived"), "plain");

    var death = expect("dead", "plain").getMessageProperties().getXDeathHeader().get(0);
    check("expired", death.get("reason"));
    check(null, template.receive(queue("shortLived")));
    System.out.println("ok TTL by queue");
  }

  private void messageTtl() {
    send("longLived", "stale", "50");
    template.convertAndSend(queue("longLived"), "plain");

    var properties = expect("dead", "stale").getMessageProperties();
    check(null, properties.getExpiration());
    check("50", properties.getXDeathHeader().get(0).get("original-expiration"));
    expect("longLived", "plain");
    System.out.println("ok TTL by message");
  }

  /** Expired messages behind a live one are counted, but never delivered. */
  private void onlyTheHeadExpires() {
    send("longLived", "first", "600000");
    send("longLived", "second", "50");
    send("longLived", "third", "50");
    send("longLived", "fourth", "600000");
    // Once this has died, the second and third are long past their time.
    send("shortLived", "clock", "500");
    expect("dead", "clock");
    check(4L, (long) admin.getQueueInfo(queue("longLived")).getMessageCount());

    check("first", template.receiveAndConvert(queue("longLived")));
    expect("dead", "second");
    expect("dead", "third");
    check("fourth", template.receiveAndConvert(queue("longLived")));
    System.out.println("ok only the head expires");
  }

  /** A listener fails three times, and learns from x-death how often it has. */
  private void retryLoop() throws Exception {
    var attempts = new CopyOnWriteArrayList<Object>();
    var done = new CompletableFuture<Void>();
    var container =
        listen(
            "work",
            message -> {
              var deaths = message.getMessageProperties().getXDeathHeader();
              attempts.add(deaths == null ? 0L : deaths.get(0).get("count"));
              if (attempts.size() <= 3) {
                throw new AmqpRejectAndDontRequeueException("not yet");
              }
              done.complete(null);
            });
    try {
      template.convertAndSend(queue("work"), "job");
      done.get(PATIENCE_MS, TimeUnit.MILLISECONDS);
    } finally {
      container.stop();
    }
    check(List.of(0L, 1L, 2L, 3L), attempts);
    System.out.println("ok retry loop");
  }

  /** The template would fall back to temporary queues in silence, so the reply address is checked. */
  private void rpc() {
    var replyTo = new CompletableFuture<String>();
    var container =
        listen(
            "requests",
            request -> {
              var properties = request.getMessageProperties();
              replyTo.complete(properties.getReplyTo());
              template.convertAndSend(
                  properties.getReplyTo(),
                  (Object) body(request).toUpperCase(),
                  reply -> {
                    reply.getMessageProperties().setCorrelationId(properties.getCorrelationId());
                    return reply;
                  });
            });
    try {
      check("PING", template.convertSendAndReceive(queue("requests"), "ping"));
    } finally {
      container.stop();
    }
    check(true, replyTo.join().startsWith("amq.rabbitmq.reply-to."));
    System.out.println("ok RPC");
  }

  private String queue(String bean) {
    return context.getBean(bean, Queue.class).getName();
  }

  private void send(String bean, Object body, String expiration) {
    template.convertAndSend(
        queue(bean),
        body,
        message -> {
          message.getMessageProperties().setExpiration(expiration);
          return message;
        });
  }

  /** Waits for a queue's next message, which must have this body. */
  private Message expect(String bean, String body) {
    var message = template.receive(queue(bean), PATIENCE_MS);
    check(body, message == null ? "no message" : body(message));
    return message;
  }

  private SimpleMessageListenerContainer listen(String bean, MessageListener listener) {
    var container = new SimpleMessageListenerContainer(template.getConnectionFactory());
    container.setQueueNames(queue(bean));
    container.setMessageListener(listener);
    container.start();
    return container;
  }

  private static String body(Message message) {
    return new String(message.getBody(), UTF_8);
  }

  private static void check(Object want, Object got) {
    if (!Objects.equals(want, got)) {
      throw new AssertionError("got " + got + ", want " + want);
    }
  }
}
