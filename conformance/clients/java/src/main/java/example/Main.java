package example;

import com.rabbitmq.client.ConnectionFactory;

/** Runs every scenario against the broker at AMQP_URL and stops at the first that fails. */
public final class Main {
  private interface Scenario {
    void run(Session session) throws Exception;
  }

  private final ConnectionFactory factory = new ConnectionFactory();

  public static void main(String[] args) throws Exception {
    var main = new Main(System.getenv("AMQP_URL"));
    main.run("TTL by queue", Expiry::byQueue);
    main.run("TTL by message", Expiry::byMessage);
    main.run("TTL 0", Expiry::zero);
    main.run("x-expires", Expiry::unusedQueue);
    main.run("dead-lettering on reject", Expiry::rejected);
    main.run("x-max-length", Limits::length);
    main.run("x-max-length-bytes", Limits::bytes);
    main.run("reject-publish", Limits::rejectPublish);
    main.run("reject-publish-dlx", Limits::rejectPublishDlx);
    main.run("x-max-priority", Delivering::priorities);
    main.run("x-single-active-consumer", Delivering::singleActiveConsumer);
    main.run("transactions", Delivering::transactions);
    main.run("quorum: default delivery limit", Delivering::quorumDefaultLimit);
    main.run("quorum: x-delivery-limit", Delivering::quorumLimit);
    main.run("quorum: priorities", Delivering::quorumPriorities);
    main.run("arguments that are accepted", Declaring::accepted);
    main.run("arguments that are refused", Declaring::refused);
    main.run("redeclaring", Declaring::redeclared);
    main.run("another connection's exclusive queue", Declaring::exclusive);
    if (main.isWarren()) {
      main.run("Warren: x-delivery-limit on a classic queue", Delivering::classicLimit);
      main.run("Warren: no streams", Declaring::stream);
    }
  }

  private Main(String url) throws Exception {
    factory.setUri(url);
    factory.setAutomaticRecoveryEnabled(false);
  }

  private void run(String name, Scenario scenario) throws Exception {
    try (var session = new Session(factory)) {
      scenario.run(session);
    } catch (Exception | AssertionError e) {
      throw new AssertionError(name + ": " + e, e);
    }
    System.out.println("ok " + name);
  }

  /** Warren gives RabbitMQ's product name, on which clients depend, and its own as the platform. */
  private boolean isWarren() throws Exception {
    try (var connection = factory.newConnection()) {
      return connection.getServerProperties().get("platform").toString().contains("Warren");
    }
  }
}
