// Builds a live set, keeps replacing parts of it, collects it whole and checks it. It then drops it and stays idle.
// Arguments: the megabytes to keep, and the seconds to stay idle. Figures go to standard error.
// flags: -XX:ParallelGCThreads=4
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;

public class LiveSet {
    /** A table with this many orders takes about a megabyte. */
    static final int ORDERS = 6_000;

    static final class Order {
        final String name;
        final long[] amounts;
        Order related;

        Order(int key) {
            name = Integer.toString(key);
            amounts = new long[] {key, -key};
        }
    }

    static Map<Integer, Order>[] tables;

    static void put(Random random, int table, int key) {
        Order order = new Order(key), replaced = tables[table].put(key, order);
        order.related = tables[random.nextInt(table + 1)].get(random.nextInt(ORDERS));
        if (replaced != null) replaced.related = null;
    }

    static long check() {
        long sum = 0;
        for (Map<Integer, Order> table : tables) {
            for (Map.Entry<Integer, Order> entry : table.entrySet()) {
                Order order = entry.getValue();
                if (Integer.parseInt(order.name) != entry.getKey() || order.amounts[1] != -entry.getKey()) {
                    throw new AssertionError("order " + entry.getKey() + " is damaged");
                }
                if (order.related != null) sum += order.related.amounts[0];
            }
        }
        return sum;
    }

    static void reportResidentSize(String moment) throws Exception {
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith("VmRSS:")) System.err.println(moment + " " + Long.parseLong(line.replaceAll("\\D", "")) / 1024);
        }
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        tables = new Map[args.length > 0 ? Integer.parseInt(args[0]) : 30];
        for (int table = 0; table < tables.length; table++) {
            tables[table] = new HashMap<>();
            for (int key = 0; key < ORDERS; key++) put(random, table, key);
        }
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < tables.length * ORDERS / 4; i++) put(random, random.nextInt(tables.length), random.nextInt(ORDERS));
            System.gc();
        }
        System.out.println(check());
        reportResidentSize("live");
        tables = null;
        Thread.sleep(args.length > 1 ? 1000L * Integer.parseInt(args[1]) : 0);
        reportResidentSize("idle");
    }
}
