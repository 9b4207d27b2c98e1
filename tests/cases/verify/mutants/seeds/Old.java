/** Compiled as version 48, where a finally block is a subroutine. */
public class Old extends java.io.FilterInputStream {
    static int count;

    Old(Old other) { super(other == null ? null : other.in); }

    long nested(long total, Object lock) throws Exception {
        Number last = null;
        for (int i = 0; i < 3; i++) {
            try {
                try {
                    last = i == 1 ? (Number) new Long(total) : new Double(i);
                    if (in.read() < 0) return total;
                } finally {
                    if (last == null) continue;
                    count += last.intValue();
                }
            } catch (java.io.IOException e) {
                break;
            } finally {
                synchronized (lock) { total += clone().hashCode(); }
            }
        }
        return total;
    }
}
