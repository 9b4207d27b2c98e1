import java.util.*;
import java.util.function.*;

/** Raises NullPointerExceptions, one to a line, and prints the method, line and message of each. */
public class Nulls {
    static Nulls root;
    static Nulls self;
    Nulls next = this;
    Nulls none;
    long value;
    int[] zeros = new int[300];
    Nulls[] links = new Nulls[300];
    byte[] bytes = new byte[1];

    static Nulls find(String key, int[][] path, StringBuilder text, Object[] rest, Thread thread) { return null; }

    static int zero() { return 0; }

    static Nulls[] empty() { return new Nulls[1]; }

    void simple(int which, long wide, String text, List<String> list, long[] longs, boolean[] flags) throws Exception {
        Object local = null;
        int index = 1;
        switch (which) {
            case 0 -> text.length();
            case 1 -> list.add(0, "x");
            case 2 -> value = none.value;
            case 3 -> root.value = wide;
            case 4 -> longs[index] = wide << 3;
            case 5 -> flags[0] = wide > 1;
            case 6 -> value = longs.length;
            case 7 -> find("k", null, null, null, null).toString();
            case 8 -> { synchronized (local) { value++; } }
            case 9 -> (index > 0 ? none : root).hashCode();
            case 10 -> ((Nulls) local).value++;
            case 11 -> next.next.next.next.next.next.none.value = 1;
            case 12 -> links[zeros[zeros[zeros[zeros[zeros[zeros[index]]]]]]].value = 1;
            case 13 -> links[index + 1].value = 1;
            case 14 -> links[200].value = 1;
            case 15 -> links[zero()].value = 1;
            case 16 -> empty()[0].value = 1;
            case 17 -> new Nulls[] {this}[0].none.value = 1;
            case 18 -> self.next.next.next.links[bytes[0]].value = 1;
            case 19 -> self.next.next.next.next.links[-0].value = 1;
            case 20 -> longs[index] += 2;
            case 21 -> longs.clone();
            case 22 -> (none = root).value = 1;
            case 23 -> ((int[]) null)[-300] = 1;
            case 24 -> ((Supplier<String>) () -> null).get().length();
            case 25 -> new Nulls().none.value = 1;
            case 26 -> value = ((char[]) local)[0];
            case 27 -> value = (Integer) local;
            case 28 -> new Nulls[][] {links}[0][index++].value = 1;
            case 29 -> throw new NullPointerException();
            default -> throw null;
        }
    }

    static void flow(int which, String text, Nulls[] array, int index) {
        if (which == 0) { text = null; text.trim(); }
        if (which == 1) text.trim();
        if (which == 2) { index++; array[index].value = 1; }
        if (which == 3) { if (index > 5) text = ""; text.trim(); }
        if (which == 4) { if (index < 5) index = 0; else text = ""; text.trim(); }
        if (which == 5) { if (index > 5) { text = ""; } else { index = 0; } text.trim(); }
        text.length();
    }

    static void loop(String text, int count) {
        for (int i = 0; i < count; i++) {
            text.trim();
            text = "";
        }
    }

    static void handler(String text) {
        text = null;
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            text.trim();
        }
    }

    static void choose(int which, String text) {
        switch (which) {
            case 0: text = null;
            case 1: text.trim();
            case 2: text.length();
            default: text.isEmpty();
        }
    }

    static void skip(int which, String text) {
        switch (which) {
            case 0: text = ""; return;
            case 1: text.trim(); return;
            case 1000: text = ""; return;
            default: text.length();
        }
    }

    static void reuse() {
        { String first = ""; first.trim(); }
        String second = null;
        second.trim();
    }

    interface Action { void run() throws Exception; }

    static void report(Action action) throws Exception {
        try {
            action.run();
        } catch (NullPointerException e) {
            StackTraceElement top = e.getStackTrace()[0];
            System.out.println(top.getMethodName() + "\t" + top.getLineNumber() + "\t" + e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        self = new Nulls();
        for (int i = 0; i <= 30; i++) {
            int which = i;
            report(() -> new Nulls().simple(which, 0, null, null, null, null));
            if (i < 7) report(() -> flow(which, null, new Nulls[2], 0));
            if (i == 1 || i == 2) report(() -> skip(which, null));
            if (i < 4) report(() -> choose(which, null));
        }
        report(() -> loop(null, 2));
        report(() -> handler(null));
        report(() -> reuse());
    }
}
