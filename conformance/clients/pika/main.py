"""pika's blocking connection against the broker at AMQP_URL."""

import os
import unittest

import pika
from pika.exceptions import ChannelClosedByBroker, NackError, ProbableAuthenticationError, UnroutableError


class Pika(unittest.TestCase):
    def setUp(self):
        self.parameters = pika.URLParameters(os.environ["AMQP_URL"])
        self.connection = pika.BlockingConnection(self.parameters)
        self.addCleanup(self.connection.close)
        self.channel = self.connection.channel()
        self.channel.confirm_delivery()

    def queue(self, arguments=None):
        """Declares a queue that goes with the connection."""
        return self.channel.queue_declare("", exclusive=True, arguments=arguments).method.queue

    def drain(self, queue):
        """Empties a queue and returns each body with its redelivered flag."""
        messages = []
        while (got := self.channel.basic_get(queue, auto_ack=True))[0]:
            messages.append((got[2], got[0].redelivered))
        return messages

    def test_count_includes_confirmed_messages(self):
        queue = self.queue()
        for _ in range(10):
            self.channel.basic_publish("", queue, b"job")
        self.assertEqual(self.channel.queue_declare(queue, passive=True).method.message_count, 10)

    def test_unroutable_message_is_returned_before_its_confirm(self):
        with self.assertRaises(UnroutableError):
            self.channel.basic_publish("amq.direct", "pika.nowhere", b"lost", mandatory=True)

    def test_full_queue_nacks(self):
        queue = self.queue({"x-max-length": 1, "x-overflow": "reject-publish"})
        self.channel.basic_publish("", queue, b"fits")
        with self.assertRaises(NackError):
            self.channel.basic_publish("", queue, b"does not")

    def test_requeued_message_keeps_its_place(self):
        queue = self.queue()
        for body in b"a", b"b":
            self.channel.basic_publish("", queue, body)
        self.channel.basic_nack(self.channel.basic_get(queue)[0].delivery_tag, requeue=True)
        self.assertEqual(self.drain(queue), [(b"a", True), (b"b", False)])

    def test_prefetch_holds_messages_back(self):
        queue = self.queue()
        for body in b"a", b"b", b"c":
            self.channel.basic_publish("", queue, body)
        self.channel.basic_qos(prefetch_count=1)
        deliveries = self.channel.consume(queue, inactivity_timeout=20)
        for ready, want in (2, b"a"), (1, b"b"), (0, b"c"):
            method, _, body = next(deliveries)
            self.assertEqual(body, want)
            self.assertEqual(self.channel.queue_declare(queue, passive=True).method.message_count, ready)
            self.channel.basic_ack(method.delivery_tag)

    def test_topic_routing(self):
        queue = self.queue()
        self.channel.queue_bind(queue, "amq.topic", f"{queue}.*.error.#")
        for key in "db.error", "db.info", "web.error.timeout":
            self.channel.basic_publish("amq.topic", f"{queue}.{key}", key)
        self.assertEqual(self.drain(queue), [(b"db.error", False), (b"web.error.timeout", False)])

    def test_delay_by_dead_lettering(self):
        due = self.queue()
        waiting = self.queue({"x-dead-letter-exchange": "", "x-dead-letter-routing-key": due})
        self.channel.basic_publish("", waiting, b"later", pika.BasicProperties(expiration="50"))
        _, properties, body = next(self.channel.consume(due, inactivity_timeout=20))
        self.assertEqual(body, b"later")
        self.assertEqual(properties.headers["x-first-death-queue"], waiting)

    def test_missing_queue_is_404(self):
        with self.assertRaises(ChannelClosedByBroker) as raised:
            self.channel.queue_declare("pika.missing", passive=True)
        self.assertEqual(raised.exception.reply_code, 404)

    def test_wrong_password_is_an_authentication_error(self):
        self.parameters.credentials = pika.PlainCredentials(self.parameters.credentials.username, "wrong")
        with self.assertRaisesRegex(ProbableAuthenticationError, "403"):
            pika.BlockingConnection(self.parameters)


if __name__ == "__main__":
    unittest.main(verbosity=2)
