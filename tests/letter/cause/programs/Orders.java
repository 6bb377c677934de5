// Has several bugs. Prints "bug, newline, trace, NUL" for each failure.
package shop;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

public class Orders {
    public static void pay(int order) {
        throw new IllegalStateException("order " + order + " of " + UUID.randomUUID() + " has no amount");
    }

    static void refund(int order) {
        throw new IllegalStateException("order " + order + " of " + UUID.randomUUID() + " has no amount");
    }

    static void parse(int order) {
        List.of("x".repeat(order % 7 + 1)).forEach(amount -> Integer.parseInt(amount));
    }

    static void ship(int order) throws Exception {
        try (AutoCloseable label = () -> refund(order)) {
            throw new IllegalArgumentException("订单" + order + "没有收货地址");
        }
    }

    static void fail(String bug, Callable<?> work) throws Exception {
        try {
            work.call();
        } catch (Exception error) {
            StringWriter trace = new StringWriter();
            error.printStackTrace(new PrintWriter(trace));
            System.out.write((bug + "\n" + trace + "\0").getBytes("UTF-8"));
        }
    }

    public static void main(String[] arguments) throws Exception {
        // After 15 calls the JVM reflects through a generated class.
        for (int i = 1; i <= 20; i++) {
            int order = i * i * 37;
            Callable<?> reflected = () -> Orders.class.getMethod("pay", int.class).invoke(null, order);
            fail("pay", reflected);
            fail("pay", () -> CompletableFuture.runAsync(() -> pay(order)).get());
            fail("pay", (Callable<?>) Proxy.newProxyInstance(Orders.class.getClassLoader(),
                    new Class<?>[] {Callable.class}, (proxy, method, values) -> reflected.call()));
            fail("refund", () -> CompletableFuture.runAsync(() -> refund(order)).join());
            fail("parse", () -> { parse(order); return null; });
            fail("ship", () -> { ship(order); return null; });
        }
        System.out.flush();
    }
}
