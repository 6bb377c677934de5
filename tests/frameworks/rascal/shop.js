// The shop of ../README.md, with Rascal. It gives up by the strategy "nack" or "forward".
const fs = require("fs");
const { BrokerAsPromised, withDefaultConfig } = require("rascal");

const { SHOP_BROKER, SHOP_PREFIX, SHOP_BUG, SHOP_VARIANT } = process.env;
const [orders, parked, work, dead] = ["orders", "parked", "work", "dead"].map(
  (name) => `${SHOP_PREFIX}.${name}`,
);
const giveUp = {
  nack: { strategy: "republish", immediateNack: true },
  forward: { strategy: "forward", publication: "park" },
}[SHOP_VARIANT];

const vhost = {
  connection: { url: SHOP_BROKER },
  exchanges: { [orders]: {}, [parked]: { type: "fanout" } },
  queues: { [work]: { options: { arguments: { "x-dead-letter-exchange": parked } } }, [dead]: {} },
  bindings: {
    work: { source: orders, destination: work, bindingKey: "order.pay" },
    dead: { source: parked, destination: dead },
  },
  publications: { order: { exchange: orders, routingKey: "order.pay" }, park: { exchange: parked } },
  subscriptions: { pay: { queue: work } },
};

const stumbled = new Set();

function pay(order, routingKey) {
  if (fs.existsSync(SHOP_BUG) || order === "bad" || routingKey !== "order.pay") {
    throw Object.assign(new Error(`no account for ${order}`), { code: "NO_ACCOUNT" });
  }
  if (!stumbled.has(order)) {
    stumbled.add(order);
    throw new Error("the bank is busy");
  }
  console.log(`PAID ${order}`);
}

async function main() {
  const broker = await BrokerAsPromised.create(withDefaultConfig({ vhosts: { "/": vhost } }));
  const subscription = await broker.subscribe("pay");
  subscription.on("message", (message, order, ackOrNack) => {
    try {
      pay(order, message.fields.routingKey);
      ackOrNack();
    } catch (error) {
      ackOrNack(error, [{ strategy: "republish", attempts: 2 }, giveUp]);
    }
  });
  await broker.publish("order", "good");
  await broker.publish("order", "bad");
  console.log("READY");
}

main();
