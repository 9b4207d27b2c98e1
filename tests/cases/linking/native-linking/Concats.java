import java.util.Arrays;

/** Each shape of concatenation, with every type, both string encodings, and the order of conversions. */
public class Concats {
    static void show(String text) {
        StringBuilder line = new StringBuilder();
        text.chars().forEach(c -> line.append(c >= ' ' && c < 127 ? (Object) (char) c : Arrays.asList(c)));
        // Equal strings must have the same encoding.
        System.out.println(line.append(' ').append(text.equals(new String(text.toCharArray()))));
    }

    static Object noisy(String text) {
        return new Object() {
            @Override public String toString() {
                System.out.println(Arrays.toString(new Throwable().getStackTrace()));
                System.out.println(text);
                return text;
            }
        };
    }

    static void primitives(boolean z, byte b, char c, short s, int i, long l, float f, double d) {
        for (String text : new String[] {"" + z, "" + b, "" + c, "" + s, "" + i, "" + l, "" + f, "" + d}) show(text);
        show("<" + z + b + "," + c + s + "é" + i + l + ";" + f + d + ">");
        show(d + "€");
        show("€" + l);
        show("\0" + c + "\1" + i + "\2\ud83d");
        System.out.println("" + z == String.valueOf(z));
    }

    static void objects(Object a, String s, char[] none) {
        show("" + a);
        show(a + "!");
        show("!" + a);
        show(a + s);
        show(s + s);
        show("[" + s + "|" + a + none + a + "]");
        String empty = "";
        System.out.println(("" + s == s) + " " + (s + empty == s) + " " + (empty + s + empty == s));
    }

    public static void main(String[] args) {
        primitives(true, Byte.MIN_VALUE, 'a', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE, Float.NaN, -0.0);
        primitives(false, (byte) 0, '€', (short) 9, 10, Long.MAX_VALUE, 1e10f, Double.MIN_VALUE);
        primitives(false, (byte) 1, 'ÿ', (short) -1, 0, 0, 0.1f, 1e-3);
        objects(null, null, null);
        objects(7, "", null);
        objects(new StringBuilder("€"), "latin é", null);
        objects(noisy(null), "wide €", null);
        show(noisy("first") + "-" + noisy("second") + 1.5 + noisy("third"));
    }
}
