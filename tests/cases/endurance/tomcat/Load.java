import jakarta.servlet.http.*;
import java.io.*;
import java.lang.invoke.*;
import java.net.Socket;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** The argument is the seconds to run for. Clients keep to a schedule and never retry. Figures go to standard error. */
public class Load {
    static final int CONNECTIONS = 8, REQUESTS_PER_SECOND = 40, ITEMS = 2_000, KEPT_ITEMS = 50;

    public static class Tariff {
        public long price(long item) {
            return item * 3;
        }
    }

    /** Gives the same prices. Each copy of it is a class that optimised code has not seen. */
    public static class NewTariff extends Tariff {
        @Override
        public long price(long item) {
            return item + item + item;
        }
    }

    static final MutableCallSite ROUNDING = new MutableCallSite(MethodHandles.identity(long.class));
    static final MethodHandle ROUND = ROUNDING.dynamicInvoker();
    static volatile Tariff tariff = new Tariff();

    static class Shop extends HttpServlet {
        /** The last orders, which grow old before they are checked and replaced. */
        final AtomicReferenceArray<List<String>> history = new AtomicReferenceArray<>(10_000);

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            int order = Integer.parseInt(request.getParameter("order"));
            List<String> items = new ArrayList<>();
            for (int i = 0; i < ITEMS; i++) items.add(Integer.toString(order + i));
            List<String> old = history.getAndSet(order % history.length(), new ArrayList<>(items.subList(0, KEPT_ITEMS)));
            if (old != null && total(old) != expected(Integer.parseInt(old.get(0)), KEPT_ITEMS)) throw new IOException("damaged");
            response.getWriter().print("total " + total(items) + "\n");
        }

        static long total(List<String> items) {
            long total = 0;
            try {
                for (String item : items) total += (long) ROUND.invokeExact(tariff.price(Long.parseLong(item)));
            } catch (Throwable e) {
                throw new IllegalStateException(e);
            }
            return total;
        }
    }

    static long expected(long first, long count) {
        return 3 * (first * count + count * (count - 1) / 2);
    }

    /** Returns how late each answer was, in nanoseconds from when its request was due. */
    static long[] client(int port, int number, int requests) throws IOException {
        long[] delays = new long[requests];
        try (Socket socket = new Socket("127.0.0.1", port)) {
            socket.setSoTimeout(60_000);
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream()));
            long interval = 1_000_000_000L / REQUESTS_PER_SECOND, start = System.nanoTime() + interval * number / CONNECTIONS;
            for (int i = 0; i < requests; i++) {
                long due = start + i * interval;
                while (System.nanoTime() < due) LockSupport.parkNanos(due - System.nanoTime());
                int order = i * CONNECTIONS + number;
                socket.getOutputStream().write(("GET /?order=" + order + " HTTP/1.1\r\nHost: localhost\r\n\r\n").getBytes());
                String status = in.readLine();
                while (!in.readLine().isEmpty()) {}
                String body = in.readLine();
                if (!status.startsWith("HTTP/1.1 200") || !body.equals("total " + expected(order, ITEMS))) {
                    throw new IOException("order " + order + ": " + status + ", " + body);
                }
                delays[i] = System.nanoTime() - due;
            }
        }
        return delays;
    }

    static class Copier extends ClassLoader {
        Tariff newTariff() throws Exception {
            try (InputStream in = getResourceAsStream("Load$NewTariff.class")) {
                byte[] bytes = in.readAllBytes();
                return (Tariff) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
            }
        }
    }

    static void disturb(int turn) throws Exception {
        if (turn % 3 == 0) {
            tariff = new Copier().newTariff();
        } else if (turn % 3 == 1) {
            MethodHandle max = MethodHandles.lookup().findStatic(Math.class, "max", MethodType.methodType(long.class, long.class, long.class));
            ROUNDING.setTarget(MethodHandles.insertArguments(max, 0, (long) -turn));
            MutableCallSite.syncAll(new MutableCallSite[] {ROUNDING});
        } else {
            System.gc();
        }
    }

    public static void main(String[] args) {
        Loopback.exitAfter(tomcat -> run(tomcat, Integer.parseInt(args[0])));
    }

    static void run(Tomcat tomcat, int seconds) throws Exception {
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "shop", new Shop());
        context.addServletMappingDecoded("/", "shop");

        ExecutorService pool = Executors.newFixedThreadPool(CONNECTIONS);
        List<Future<long[]>> clients = new ArrayList<>();
        for (int i = 0; i < CONNECTIONS; i++) {
            int number = i;
            clients.add(pool.submit(() -> client(tomcat.getConnector().getLocalPort(), number, seconds * REQUESTS_PER_SECOND)));
        }
        pool.shutdown();
        int turns = 0;
        while (!pool.awaitTermination(Math.min(1000, seconds * 100L), TimeUnit.MILLISECONDS)) disturb(turns++);

        List<long[]> results = new ArrayList<>();
        for (Future<long[]> client : clients) results.add(client.get());
        long[] delays = results.stream().flatMapToLong(Arrays::stream).sorted().toArray();
        System.out.println(delays.length + " requests were answered rightly");
        System.err.println(String.format("%d forced collections; median %.1f ms, p99 %.1f ms, worst %.1f ms",
                turns / 3, delays[delays.length / 2] / 1e6, delays[delays.length * 99 / 100] / 1e6, delays[delays.length - 1] / 1e6));
    }
}
