// Hot code may rely on declared types, but arrays can be of narrower classes, and copies can overlap or fail.
// flags: -Xbatch -XX:-OmitStackTraceInFastThrow
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

public class DeclaredTypes {
    static final String[] WORDS = {"", "a", "seven..", "eight...", "nine.....", "exactly twenty-four long", "\u20ac", "\u00ac "};
    static Number[] numbers = new Number[1];
    static Object[] objects = new Object[1];

    static Number store(Integer boxed) {
        numbers[0] = boxed;
        objects[0] = boxed;
        return numbers[0];
    }

    static int which(String word) {
        return ("".equals(word) ? 1 : 0) + (word.equals("seven..") ? 2 : 0) + ("eight...".equals(word) ? 4 : 0)
            + ("nine.....".equals(word) ? 8 : 0) + ("exactly twenty-four long".equals(word) ? 16 : 0) + ("\u20ac".equals(word) ? 32 : 0);
    }

    static void copy(byte[] from, int a, Object to, int b, int count) { System.arraycopy(from, a, to, b, count); }
    static void copy(char[] array, int a, int b, int count) { System.arraycopy(array, a, array, b, count); }
    static void copy(long[] array, int a, int b, int count) { System.arraycopy(array, a, array, b, count); }

    enum Side { LEFT, RIGHT }

    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(16);

    /** Reads through one view what was written through another, and writes to a clone. */
    static int views(byte[] bytes, int i) {
        int before = bytes[5];
        ByteBuffer.wrap(bytes).putInt(3, i * 77).putShort(8, (short) -i);
        DIRECT.putLong(0, i).putChar(6, (char) bytes[8]);
        Side[] sides = Side.values();
        sides[0] = sides[i & 1];
        return before - bytes[5] + DIRECT.getInt(4) + DIRECT.getShort(6) + sides[0].ordinal() + Side.values()[0].ordinal();
    }

    static void attempt(Runnable action) {
        try {
            action.run();
            System.out.println("done");
        } catch (RuntimeException e) {
            System.out.println(e.getClass());
        }
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        byte[] bytes = new byte[100];
        char[] chars = new char[100];
        long[] longs = new long[100];
        long hash = 0;
        for (int i = 0; i < 30_000; i++) {
            int count = random.nextInt(i % 2 == 0 ? 6 : 70), a = random.nextInt(101 - count), b = random.nextInt(101 - count);
            longs[i % 100] = chars[i % 100] = (char) (bytes[i % 100] = (byte) random.nextInt());
            copy(bytes, a, bytes, b, count);
            copy(chars, a, b, count);
            copy(longs, a, b, count);
            hash += views(bytes, i);
            char[] word = WORDS[i % WORDS.length].toCharArray();
            if (i % 3 == 0 && word.length > 0) word[random.nextInt(word.length)]++;
            hash = 31 * hash + Arrays.hashCode(bytes) + Arrays.hashCode(chars) + Arrays.hashCode(longs) + store(i).intValue() + which(new String(word));
        }
        System.out.println(hash);
        attempt(() -> copy(bytes, 0, new boolean[9], 0, 1));
        attempt(() -> copy(bytes, 0, null, 0, 0));
        attempt(() -> copy(chars, 100, 100, 0));
        attempt(() -> copy(chars, 99, 0, 2));
        attempt(() -> copy(chars, Integer.MAX_VALUE, 0, Integer.MAX_VALUE));
        attempt(() -> copy(longs, 1, 0, -1));
        numbers = new Integer[1];
        attempt(() -> store(1));
        objects = new String[1];
        attempt(() -> store(2));
        attempt(() -> store(null));
    }
}
