package example;

import java.util.List;
import java.util.Map;

/** What queue.declare accepts, refuses and compares. */
final class Declaring {
  private Declaring() {}

  /** None of these changes what a client sees of the queue. */
  static void accepted(Session s) throws Exception {
    List<Map<String, Object>> accepted =
        List.of(
            Map.of("x-queue-type", "classic"),
            Map.of("x-queue-mode", "lazy"),
            Map.of("x-queue-master-locator", "min-masters"),
            Map.of("x-queue-master-locator", "client-local"),
            Map.of("x-queue-master-locator", "random"),
            Map.of("x-queue-leader-locator", "balanced"),
            Map.of("x-queue-leader-locator", "least-leaders"),
            Map.of("x-ha-policy", "nodes", "x-ha-nodes", List.of("rabbit@a", "rabbit@b")),
            Map.of("x-made-up", 1.5));
    for (var arguments : accepted) {
      var queue = s.queue(arguments);
      s.publish(queue, "a", "b");
      Check.equal(List.of("a", "b"), s.drain(queue));
    }
  }

  static void refused(Session s) throws Exception {
    Map<String, Object> refused =
        Map.of(
            "x-message-ttl", "1000",
            "x-expires", 0,
            "x-max-length", -1,
            "x-max-length-bytes", 1.5,
            "x-max-priority", 256,
            "x-overflow", "spill",
            "x-single-active-consumer", "true",
            "x-queue-mode", "eager",
            "x-queue-leader-locator", "nearest");
    for (var argument : refused.entrySet()) {
      var text = "invalid arg '" + argument.getKey() + "'";
      Check.closesChannel(406, text, () -> s.declare(s.name(), Map.ofEntries(argument)));
    }
  }

  /** Integers compare by value whatever their width, and classic is the type when none is given. */
  static void redeclared(Session s) throws Exception {
    var queue = s.declare(s.name(), Map.of("x-message-ttl", 1000));
    s.declare(queue, Map.of("x-message-ttl", 1000L, "x-queue-type", "classic"));

    var text = "inequivalent arg 'x-message-ttl'";
    Check.closesChannel(406, text, () -> s.declare(queue, Map.of("x-message-ttl", 2000)));
    Check.closesChannel(406, text, () -> s.declare(queue, Map.of()));
  }

  static void exclusive(Session s) throws Exception {
    var queue = s.channel.queueDeclare(s.name(), false, true, false, null).getQueue();
    try (var other = s.factory.newConnection()) {
      var text = "cannot obtain exclusive access to locked queue '" + queue + "'";
      Check.closesChannel(
          405, text, () -> other.createChannel().queueDeclare(queue, false, true, false, null));
      Check.closesChannel(405, text, () -> new Inbox(other.createChannel(), queue));
    }
  }

  static void stream(Session s) throws Exception {
    Check.closesChannel(406, "stream", () -> s.declare(s.name(), Map.of("x-queue-type", "stream")));
  }
}
