package example;

import static example.Session.properties;

import java.util.List;
import java.util.Map;

/** Length limits and the three ways to overflow. */
final class Limits {
  private Limits() {}

  static void length(Session s) throws Exception {
    var queue = s.queue(Map.of("x-max-length", 2, "x-overflow", "drop-head"));
    s.publish(queue, "a", "b", "c");

    s.deadLetters.expectDead("a", "maxlen");
    Check.equal(List.of("b", "c"), s.drain(queue));
  }

  static void bytes(Session s) throws Exception {
    var queue = s.queue(Map.of("x-max-length-bytes", 8));
    s.publish(queue, "aaaa", "bbbb", "cc");

    s.deadLetters.expectDead("aaaa", "maxlen");
    Check.equal(List.of("bbbb", "cc"), s.drain(queue));
  }

  /** One full queue earns the publisher a nack, yet the other queue keeps its copy. */
  static void rejectPublish(Session s) throws Exception {
    var full = s.queue(Map.of("x-max-length", 1, "x-overflow", "reject-publish"));
    var roomy = s.queue(Map.of());
    s.publish(full, "a");

    Check.equal(false, s.offer(full, properties().headers(Map.of("CC", List.of(roomy))), "b"));
    Check.equal(List.of("a"), s.drain(full));
    new Inbox(s.channel, roomy).expect("b");
  }

  static void rejectPublishDlx(Session s) throws Exception {
    var queue = s.queue(Map.of("x-max-length", 1, "x-overflow", "reject-publish-dlx"));
    s.publish(queue, "a");

    Check.equal(false, s.offer(queue, properties(), "b"));
    s.deadLetters.expectDead("b", "maxlen");
    Check.equal(List.of("a"), s.drain(queue));
  }
}
