// amqplib against the broker at AMQP_URL.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';
import amqp from 'amqplib';

const REPLY_TO = 'amq.rabbitmq.reply-to';

// Runs a test on a connection of its own, whose end takes its exclusive queues along.
function scenario(name, run) {
  test(name, { timeout: 20_000 }, async (t) => {
    const connection = await amqp.connect(process.env.AMQP_URL);
    t.after(() => connection.close());
    await run(await connection.createChannel(), connection);
  });
}

async function declare(channel, options = {}, name = '') {
  const { queue } = await channel.assertQueue(name, { exclusive: true, ...options });
  return queue;
}

// Starts a consumer, and returns a function that waits for its next message.
async function subscribe(channel, queue, options) {
  let reader;
  await new Promise((resolve, reject) => {
    reader = new ReadableStream({
      start: (stream) => channel.consume(queue, (m) => stream.enqueue(m), options).then(resolve, reject),
    }).getReader();
  });
  return async () => (await reader.read()).value;
}

scenario('RPC by direct reply-to', async (server, connection) => {
  const requests = await declare(server);
  const nextRequest = await subscribe(server, requests, { noAck: true });
  const client = await connection.createChannel();
  const nextReply = await subscribe(client, REPLY_TO, { noAck: true });

  client.sendToQueue(requests, Buffer.from('ping'), { replyTo: REPLY_TO, correlationId: '7' });

  const { content, properties: { replyTo, correlationId } } = await nextRequest();
  // A server can ask whether its caller is still there before it does the work.
  assert.equal((await server.checkQueue(replyTo)).consumerCount, 1);
  server.sendToQueue(replyTo, Buffer.from(`${content}`.toUpperCase()), { correlationId });

  const reply = await nextReply();
  assert.equal(`${reply.content}`, 'PING');
  assert.equal(reply.properties.correlationId, '7');
});

scenario('retry loop', async (channel) => {
  const work = `node-${randomUUID()}`;
  const backoff = await declare(channel, { messageTtl: 20, deadLetterExchange: '', deadLetterRoutingKey: work });
  await declare(channel, { deadLetterExchange: '', deadLetterRoutingKey: backoff }, work);
  const next = await subscribe(channel, work);

  channel.sendToQueue(work, Buffer.from('job'));
  for (let i = 0; i < 3; i++) {
    channel.reject(await next(), false);
  }

  const { headers } = (await next()).properties;
  assert.deepEqual(
    headers['x-death'].map(({ queue, reason, count }) => [queue, reason, count]),
    [[backoff, 'expired', 3], [work, 'rejected', 3]],
  );
  assert.equal(headers['x-first-death-reason'], 'rejected');
  assert.equal(headers['x-last-death-reason'], 'expired');
});

scenario('CC and BCC', async (channel) => {
  const queues = [await declare(channel), await declare(channel), await declare(channel)];
  const [to, cc, bcc] = queues;

  channel.sendToQueue(to, Buffer.from('memo'), { CC: cc, BCC: bcc });

  for (const queue of queues) {
    const next = await subscribe(channel, queue, { noAck: true });
    assert.deepEqual((await next()).properties.headers, { CC: [cc] });
  }
});

scenario('deleting a queue cancels its consumer', async (channel) => {
  const queue = await declare(channel);
  const next = await subscribe(channel, queue);

  await channel.deleteQueue(queue);

  assert.equal(await next(), null);
});
