// The loops inside String at their edges, before any of them is hot, and again once an error has been thrown in one.
// jdk: 11+
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.Callable;

public class StringLoops {
    static int sum;

    static void note(Callable<Object> step) {
        Object result;
        try {
            result = step.call();
        } catch (Exception e) {
            result = e.toString();
        }
        sum = 31 * sum + Objects.hashCode(result);
    }

    static void edges(String text, String other) {
        note(() -> text.equals(other) + " " + text.compareTo(other) + " " + new String(text.toCharArray()).hashCode());
        note(() -> Arrays.mismatch(text.getBytes(StandardCharsets.UTF_8), other.getBytes(StandardCharsets.UTF_8)));
        note(() -> new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8));
        for (int from : new int[] {Integer.MIN_VALUE, -1, 0, 1, text.length() - 1, text.length(), Integer.MAX_VALUE}) {
            for (int wanted : new int[] {-1, 'a', 0xe9, 0x161}) {
                note(() -> text.indexOf(wanted, from) + " " + text.lastIndexOf(wanted, from));
            }
            note(() -> text.indexOf(other, from) + " " + new StringBuilder(text).indexOf(other, from));
            note(() -> new String(text.toCharArray(), from, 1));
            note(() -> {
                char[] target = new char[4];
                text.getChars(0, Math.min(2, text.length()), target, from);
                return new String(target);
            });
        }
    }

    public static void main(String[] args) {
        String[] texts = {"", "a", "ab", "\u00e9a", "a\u0161", "polygenelubricants", "ab".repeat(40) + "\u00e9"};
        for (String text : texts) {
            for (String other : texts) edges(text, other);
            System.out.println(sum);
        }
        Object[] mixed = {"a", 1, "b"}, strings = new String[3];
        for (int count : new int[] {1, 3, 4, -1, 0}) {
            try {
                System.arraycopy(mixed, 0, strings, 0, count);
            } catch (RuntimeException e) {
                System.out.println(e + " in " + e.getStackTrace()[0].getMethodName());
            }
            System.out.println(Arrays.toString(strings));
        }
    }
}
