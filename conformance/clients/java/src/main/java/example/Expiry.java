package example;

import static example.Session.properties;

import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Time to live and dead-lettering. */
final class Expiry {
  private Expiry() {}

  /** A message expires on time although its queue has no consumer. */
  static void byQueue(Session s) throws Exception {
    var queue = s.queue(Map.of("x-message-ttl", 200));
    long start = System.nanoTime();
    s.publish(queue, "stale");

    var death = s.deadLetters.expectDead("stale", "expired");
    Check.equal(true, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) >= 190);
    Check.equal(null, death.get("original-expiration"));
    Check.equal(List.of(), s.drain(queue));
  }

  /** The lower of the queue's TTL and the message's applies. */
  static void byMessage(Session s) throws Exception {
    var queue = s.queue(Map.of("x-message-ttl", 600_000));
    s.publish(queue, properties().expiration("50"), "stale");
    s.publish(queue, "fresh");

    var death = s.deadLetters.expectDead("stale", "expired");
    Check.equal("50", death.get("original-expiration").toString());
    Check.equal(List.of("fresh"), s.drain(queue));
  }

  /** With a TTL of 0, a message reaches a waiting consumer or nobody. */
  static void zero(Session s) throws Exception {
    var queue = s.queue(Map.of("x-message-ttl", 0));
    s.publish(queue, "missed");
    s.deadLetters.expectDead("missed", "expired");

    var inbox = new Inbox(s.channel, queue);
    s.publish(queue, "caught");
    inbox.expect("caught");
  }

  static void unusedQueue(Session s) throws Exception {
    var queue = s.declare(s.name(), Map.of("x-expires", 100));
    // Asking after the queue would count as using it, so a message that expires later is the clock.
    s.publish(s.queue(Map.of("x-message-ttl", 1500)), "later");
    s.deadLetters.expect("later");

    Check.closesChannel(404, "no queue", () -> s.channel.queueDeclarePassive(queue));
  }

  /** Applications cast the fields of x-death, so their wire types matter. */
  static void rejected(Session s) throws Exception {
    var queue = s.queue(Map.of());
    s.publish(queue, "bad");
    s.channel.basicReject(s.channel.basicGet(queue, false).getEnvelope().getDeliveryTag(), false);

    var death = s.deadLetters.expectDead("bad", "rejected");
    Check.equal(1L, death.get("count"));
    Check.equal(Date.class, death.get("time").getClass());
    Check.equal(queue, death.get("queue").toString());
    Check.equal("[" + queue + "]", death.get("routing-keys").toString());
  }
}
