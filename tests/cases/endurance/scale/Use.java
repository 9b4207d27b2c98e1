import java.util.function.IntUnaryOperator;

/** Loads and runs what Generate has made. Arguments: the kind and the size. */
public class Use {
    static String name(String kind, int number) {
        return "p" + (kind.equals("jars") ? number : number / 1000) + ".C" + number;
    }

    static int use(String kind, int size) throws ReflectiveOperationException {
        int classes = kind.equals("method") ? 1 : size, calls = kind.equals("method") ? 20_000 : 1, value = 0;
        // The last class comes first, so that a hierarchy loads in one recursion.
        for (int number = classes - 1; number >= 0; number--) {
            IntUnaryOperator operator = (IntUnaryOperator) Class.forName(name(kind, number)).getConstructor().newInstance();
            for (int call = 0; call < calls; call++) value = operator.applyAsInt(value + call);
        }
        return value;
    }

    public static void main(String[] args) {
        new Thread(null, () -> {
            try {
                System.out.println(args[0] + " " + args[1] + ": " + use(args[0], Integer.parseInt(args[1])));
            } catch (Throwable e) {
                e.printStackTrace();
                System.exit(1);
            }
        }, "deep", 64 << 20).start();
    }
}
