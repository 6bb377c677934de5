// Has several bugs. Prints "bug, newline, trace, NUL" for each failure.
const { randomUUID } = require("node:crypto");
const { inspect } = require("node:util");

function pay(order) {
  throw new RangeError(`order ${order} of ${randomUUID()} has no amount`);
}

function refund(order) {
  throw new RangeError(`order ${order} of ${randomUUID()} has no amount`);
}

function parse(order) {
  new URL(`order ${order}`);
}

function ship(order) {
  throw new Error(`订单${order}没有收货地址`);
}

async function direct(work, order) {
  [order].forEach(work);
}

async function wrapped(work, order) {
  await direct(work, order).catch((cause) => {
    throw new Error(`cannot handle ${order}`, { cause });
  });
}

async function aggregated(work, order) {
  await Promise.any([direct(work, order), direct(work, order + 1)]);
}

async function main() {
  for (const order of [7, 38, 1500])
    for (const bug of [pay, refund, parse, ship])
      for (const way of [direct, wrapped, aggregated])
        await way(bug, order).catch((error) =>
          process.stdout.write(`${bug.name}\n${inspect(error)}\0`),
        );
}

main();
