import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.function.IntToLongFunction;

/** Runs the programs in the folder `out` that have COUNT seeds from FIRST on, and prints a checksum for each. */
public class Run {
    static final int ROUNDS = 6000;

    public static void main(String[] args) throws Exception {
        int first = Integer.parseInt(args[0]), count = Integer.parseInt(args[1]);
        URL[] folder = {Path.of("out").toUri().toURL()};
        for (int seed = first; seed < first + count; seed++) {
            try (URLClassLoader loader = new URLClassLoader(folder, null)) {
                IntToLongFunction program = (IntToLongFunction) loader.loadClass("Program" + seed).getConstructor().newInstance();
                long sum = 0;
                for (int round = 0; round < ROUNDS; round++) sum = Long.rotateLeft(sum, 5) * 31 + program.applyAsLong(round);
                System.out.println("Program" + seed + " " + sum);
            }
        }
    }
}
