// Many threads load the same classes at once, each in an order of its own, through loaders that delegate to each other.
// Each class must be defined and initialised once. Arguments: the threads, and the classes in each round.
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

public class SharedLoaders {
    static final int LOADERS = 4, ROUNDS = 3;
    static final AtomicInteger definitions = new AtomicInteger(), initialisations = new AtomicInteger();

    public static void initialised() {
        initialisations.incrementAndGet();
    }

    /** Class n belongs to loader n % LOADERS and extends class n / 2, so delegation runs in every direction. */
    static final class Peer extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        final Peer[] peers;

        Peer(Peer[] peers) {
            this.peers = peers;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            int number = Integer.parseInt(name.substring(1));
            Peer owner = peers[number % LOADERS];
            if (owner != this) return Class.forName(name, false, owner);
            definitions.incrementAndGet();
            try {
                byte[] bytes = classFile(name, number == 0 ? "java/lang/Object" : "C" + number / 2);
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    /** A class whose initialiser calls `initialised`. */
    static byte[] classFile(String name, String superclass) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        shorts(out, 0xcafe, 0xbabe, 0, 52, 13);
        for (String text : new String[] {name, superclass, "SharedLoaders", "initialised", "()V", "<clinit>", "Code"}) {
            out.write(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2, 7, 0, 3, 12, 0, 4, 0, 5, 10, 0, 10, 0, 11});
        shorts(out, 0x21, 8, 9, 0, 0, 1);
        shorts(out, 0x08, 6, 5, 1, 7, 0, 16, 0, 0, 0, 4, 0xb800, 0x0cb1, 0, 0);
        shorts(out, 0);
        return bytes.toByteArray();
    }

    static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) out.writeShort(value);
    }

    public static void main(String[] args) throws Exception {
        int threads = args.length > 0 ? Integer.parseInt(args[0]) : 100;
        int classes = args.length > 1 ? Integer.parseInt(args[1]) : 200;
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        for (int round = 0; round < ROUNDS; round++) {
            Peer[] peers = new Peer[LOADERS];
            Arrays.setAll(peers, i -> new Peer(peers));
            Set<Class<?>> seen = ConcurrentHashMap.newKeySet();
            CyclicBarrier start = new CyclicBarrier(threads);
            List<Future<?>> results = new ArrayList<>();
            for (int thread = 0; thread < threads; thread++) {
                Random random = new Random(round * threads + thread);
                results.add(pool.submit(() -> {
                    Integer[] order = IntStream.range(0, classes).boxed().toArray(Integer[]::new);
                    Collections.shuffle(Arrays.asList(order), random);
                    start.await();
                    for (int number : order) {
                        seen.add(Class.forName("C" + number, true, peers[random.nextInt(LOADERS)]));
                        if (random.nextInt(threads * classes) < 5) System.gc();
                    }
                    return null;
                }));
            }
            try {
                for (Future<?> result : results) result.get(5, TimeUnit.MINUTES);
            } catch (ExecutionException | TimeoutException e) {
                e.printStackTrace();
                System.exit(1);
            }
            int defined = definitions.getAndSet(0), initialised = initialisations.getAndSet(0);
            System.out.println(threads + " threads saw " + seen.size() + " classes: " + defined + " defined, " + initialised + " initialised");
            if (seen.size() != classes || defined != classes || initialised != classes) System.exit(1);
        }
        pool.shutdown();
    }
}
