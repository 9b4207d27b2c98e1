import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

/** Defines and links seeded mutants of one class, and prints how each fares. None is run. */
public class Mutate {
    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    public static void main(String[] args) throws Exception {
        byte[] seed = Files.readAllBytes(Path.of("seed/Seed.class"));
        Random random = new Random(1);
        for (int number = 0; number < Integer.parseInt(args[0]); number++) {
            boolean truncated = number % 16 == 0;
            byte[] bytes = Arrays.copyOf(seed, truncated ? random.nextInt(seed.length) : seed.length);
            if (!truncated) {
                // Version 49 has its types inferred.
                bytes[7] = (byte) (number % 2 == 0 ? 49 : 52);
                int at = 8 + random.nextInt(bytes.length - 8);
                bytes[at] = (byte) (random.nextBoolean() ? random.nextInt(256) : bytes[at] + random.nextInt(5) - 2);
            }
            String step = "define";
            try {
                Class<?> defined = new Loader().define(bytes);
                step = "link";
                defined.getConstructors();
                System.out.println(number + " accepted");
            } catch (LinkageError | RuntimeException e) {
                System.out.println(number + " " + step + " " + e.getClass().getName());
            }
        }
    }
}
