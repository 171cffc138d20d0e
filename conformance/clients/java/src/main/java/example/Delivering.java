package example;

import static example.Session.properties;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;

/** Who gets a message, in which order and how often. */
final class Delivering {
  private Delivering() {}

  static void priorities(Session s) throws Exception {
    var queue = s.queue(Map.of("x-max-priority", 255));
    s.publish(queue, "none");
    s.publish(queue, properties().priority(7), "low");
    s.publish(queue, properties().priority(255), "high");

    Check.equal(List.of("high", "low", "none"), s.drain(queue));
  }

  static void singleActiveConsumer(Session s) throws Exception {
    var queue = s.queue(Map.of("x-single-active-consumer", true));
    var active = new Inbox(s.channel, queue);
    var standby = new Inbox(s.channel, queue);
    s.publish(queue, "a", "b");
    active.expect("a");
    active.expect("b");

    s.channel.basicCancel(active.consumerTag);
    s.publish(queue, "c");
    standby.expect("c");
  }

  static void transactions(Session s) throws Exception {
    var queue = s.queue(Map.of());
    var channel = s.connection.createChannel();
    channel.txSelect();
    channel.basicPublish("", queue, null, "undone".getBytes(UTF_8));
    channel.txRollback();
    channel.basicPublish("", queue, null, "done".getBytes(UTF_8));
    Check.equal(List.of(), s.drain(queue));

    channel.txCommit();
    Check.equal(List.of("done"), s.drain(queue));
  }

  /** A quorum queue has two levels, and priorities above 4 are the higher one. */
  static void quorumPriorities(Session s) throws Exception {
    var queue = s.queue(Map.of("x-queue-type", "quorum"));
    s.publish(queue, properties().priority(1), "first");
    s.publish(queue, properties().priority(4), "second");
    s.publish(queue, properties().priority(5), "urgent");

    Check.equal(List.of("urgent", "first", "second"), s.drain(queue));
  }

  static void quorumDefaultLimit(Session s) throws Exception {
    Check.equal(21, poison(s, Map.of("x-queue-type", "quorum")).size());
  }

  static void quorumLimit(Session s) throws Exception {
    Map<String, Object> arguments =
        Map.of(
            "x-queue-type", "quorum",
            "x-delivery-limit", 3,
            "x-dead-letter-strategy", "at-least-once",
            "x-overflow", "reject-publish");
    Check.equal(LongStream.rangeClosed(0, 3).boxed().toList(), poison(s, arguments));
  }

  static void classicLimit(Session s) throws Exception {
    Check.equal(4, poison(s, Map.of("x-delivery-limit", 3)).size());
  }

  /** Requeues a message until the broker gives up, and returns each delivery's x-delivery-count. */
  private static List<Object> poison(Session s, Map<String, Object> arguments) throws Exception {
    var queue = s.queue(arguments);
    var counts = new CopyOnWriteArrayList<Object>();
    var channel = s.connection.createChannel();
    channel.basicConsume(
        queue,
        false,
        (tag, delivery) -> {
          var headers = delivery.getProperties().getHeaders();
          counts.add(headers == null ? 0L : headers.getOrDefault("x-delivery-count", 0L));
          channel.basicNack(delivery.getEnvelope().getDeliveryTag(), false, true);
        },
        tag -> {});
    s.publish(queue, "poison");
    s.deadLetters.expectDead("poison", "delivery_limit");
    return counts;
  }
}
