import java.util.ArrayList;
import java.util.List;

/** A little of everything that the format checks and the verifiers look at. */
public class Seed extends Thread implements Comparable<Seed> {
    static final long LIMIT = 1L << 40;
    protected double[][] grid = new double[2][3];
    private volatile Object last = "none";

    Seed(int size) throws Exception {
        super(size > 1 ? "many" : "one");
        List<Number> numbers = new ArrayList<>();
        for (int i = 0; i < size; i++) numbers.add(i % 2 == 0 ? (Number) Integer.valueOf(i) : Float.valueOf(i));
        last = numbers.toArray(new Number[0]);
    }

    public int compareTo(Seed other) {
        synchronized (other) {
            try {
                return (int) (grid[0][1] * LIMIT - other.grid.length) >> 3;
            } catch (ArithmeticException | ClassCastException e) {
                return last instanceof String ? ((String) last).length() : -1;
            } finally {
                last = null;
            }
        }
    }

    static long classify(char letter, long total) {
        switch (letter) {
            case 'a': case 'b': case 'c': return total += 2;
            case 'z': return total ^ Seed.class.hashCode();
            default: throw new IllegalStateException("letter " + letter);
        }
    }
}
