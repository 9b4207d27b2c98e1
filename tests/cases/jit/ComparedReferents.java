// Remembering how a reference compared does not keep its object alive.
// C2 may keep it, so HotSpot uses C1 alone. phin ignores that flag.
// flags: -Xbatch -XX:TieredStopAtLevel=1
// jdk: 17+
import java.lang.ref.WeakReference;

public class ComparedReferents {
    static int collections;

    static String watch(WeakReference<Object> weak, int rounds) {
        boolean wasEmpty = weak.get() == null, wasClear = weak.refersTo(null);
        for (int i = 0; i < rounds; i++) collect();
        return !weak.refersTo(null) ? "kept" : wasEmpty ? "empty" : wasClear ? "clear" : "collected";
    }

    static void collect() {
        if (collections > 0) System.gc();
    }

    public static void main(String[] args) {
        Object held = new Object();
        for (int i = 0; i < 20_000; i++) {
            collections = i < 1000 && i % 300 == 299 ? 1 : 0;
            watch(new WeakReference<>(i % 2 == 0 ? null : collections > 0 ? new Object() : held), 1);
        }
        collections = 1;
        System.out.println(watch(new WeakReference<>(new Object()), 1));
    }
}
