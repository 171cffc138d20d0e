package example;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeoutException;

/** One scenario's connection, with a confirming channel. Closing it deletes its queues. */
final class Session implements AutoCloseable {
  final ConnectionFactory factory;
  final Connection connection;
  final Channel channel;
  /** Receives the dead letters of every queue from {@link #queue}. */
  final Inbox deadLetters;

  private final List<String> queues = new ArrayList<>();
  private final String deadLetterQueue;

  Session(ConnectionFactory factory) throws Exception {
    this.factory = factory;
    connection = factory.newConnection();
    channel = connection.createChannel();
    channel.confirmSelect();
    deadLetterQueue = declare(name(), Map.of());
    deadLetters = new Inbox(channel, deadLetterQueue);
  }

  /** Returns an unused queue name. */
  String name() {
    var name = "java-" + UUID.randomUUID();
    queues.add(name);
    return name;
  }

  /** Declares a durable queue on a channel of its own, since a refusal closes the channel. */
  String declare(String name, Map<String, Object> arguments) throws IOException, TimeoutException {
    var scratch = connection.createChannel();
    scratch.queueDeclare(name, true, false, false, arguments);
    scratch.close();
    return name;
  }

  /** Declares a queue that dead-letters to {@link #deadLetters}. */
  String queue(Map<String, Object> arguments) throws IOException, TimeoutException {
    var all = new HashMap<>(arguments);
    all.put("x-dead-letter-exchange", "");
    all.put("x-dead-letter-routing-key", deadLetterQueue);
    return declare(name(), all);
  }

  /** Publishes a message and reports whether the broker acknowledged it. */
  boolean offer(String queue, BasicProperties.Builder properties, String body) throws Exception {
    channel.basicPublish("", queue, properties.build(), body.getBytes(UTF_8));
    return channel.waitForConfirms(20_000);
  }

  void publish(String queue, BasicProperties.Builder properties, String body) throws Exception {
    Check.equal(true, offer(queue, properties, body));
  }

  void publish(String queue, String... bodies) throws Exception {
    for (var body : bodies) {
      publish(queue, properties(), body);
    }
  }

  /** Empties a queue and returns the bodies in order. */
  List<String> drain(String queue) throws IOException {
    var bodies = new ArrayList<String>();
    for (GetResponse got; (got = channel.basicGet(queue, true)) != null; ) {
      bodies.add(new String(got.getBody(), UTF_8));
    }
    return bodies;
  }

  static BasicProperties.Builder properties() {
    return new BasicProperties.Builder();
  }

  @Override
  public void close() throws IOException {
    try (connection) {
      var cleanup = connection.createChannel();
      for (var queue : queues) {
        cleanup.queueDelete(queue);
      }
    }
  }
}
