import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;

/**
 * Writes and compiles COUNT random programs, with seeds from FIRST on. They always end: loops are counted, and a method
 * calls only those before it. Most exceptions and rare paths wait for a late round, when the code has been optimised.
 */
public class Generate extends Expressions {
    static final String PARAMETERS = "int i0, long l0, float f0, double d0, Support.Box o0, int i1, long l1, double d1";
    static final String[] ELEMENTS = {"int", "long", "float", "double", "byte", "char", "short"};
    static final int METHODS = 3, BATCH = 250;

    /** Of every array. Counted loops and masked indices stay below 16. */
    final int length = 16 + random.nextInt(56);
    int names;

    Generate(long seed) { super(seed); }

    String block(int depth) {
        StringBuilder text = new StringBuilder("{\n");
        for (int count = 1 + random.nextInt(3); count > 0; count--) text.append(statement(depth)).append('\n');
        return text + "}";
    }

    String simpleStatement() {
        String type = one(TYPES), name = "v" + names++;
        switch (random.nextInt(10)) {
            case 0: return object() + " = " + one("Support.pick(" + expression("int", 1) + ", round)", "new Support.Box(i1)", "o1") + ";";
            case 1: return one("o1.next = " + object() + ";", "if (o1.next != null) o1 = o1.next;", "boxes[" + index(1) + "] = " + object() + ";",
                    "if (boxes[i0 & 15] != null) o0 = (Support.Box) boxes[i0 & 15];", "if (round > 5800) i1 += ((Support.Crate) o0).b;",
                    "i0 ^= o0.guarded(round - 5100);", "i1 += (\"\" + i0 + l1).hashCode();");
            case 2: return one("a = " + one("ints", "grid[i0 & 1]", "a.clone()", "new int[round == 5400 ? -1 : " + length + "]") + ";",
                    "System.arraycopy(" + one("a, i0 & 7, ints", "ints, i0 & 7, ints", "bytes, 1, bytes", "boxes, 0, boxes") + ", i1 & 7, " + one("8", "i0 & 7", "round / 650") + ");",
                    "Arrays.fill(" + one("a, i1 & 7, " + length + ", i0", "bytes, (byte) i1", "longs, 3, 9, l0") + ");");
            case 3: if (loops == 0) return lambda(name);
            default: return place(type, 1) + one(type.equals("int") ? " ^= " : " = ", " += ", " -= ", " *= ") + expression(type, 1 + random.nextInt(4)) + ";";
        }
    }

    String lambda(String name) {
        String function = one("x -> x * V + Vo.i++", "x -> x ^ V ^ round", "x -> { synchronized (Vo) { return Vo.l += x; } }", "Vo::twice", "Long::reverse",
                "x -> { if (round % 512 == 511) throw new Support.Escape(x); return x - V; }");
        return ("{ long V = " + expression("long", 1) + "; Support.Box Vo = " + object() + "; LongUnaryOperator Vf = " + function + "; ").replaceAll("\\bV", name)
                + one("step = " + name + "f;", "l0 += " + name + "f.applyAsLong(l1);", "l1 = " + name + "f.andThen(step).applyAsLong(l0);") + " }";
    }

    String countedLoop(int depth) {
        String k = "k" + loops++, body = block(depth - 1);
        loops--;
        return "loop" + loops + ": " + one("for (int K = 0; K < 15; K++) B", "for (int K = 14; K >= 0; K--) B", "for (int K = i0 & 3; K < 15; K += 3) B",
                "for (int K = 0, Kend = i1 & 7; K <= Kend; K++) B", "for (int K = 0; K < (i1 & 7); K++) B", "for (int K = 12; K != 0; K -= 4) B",
                "for (long Kwide = 1L << 32; Kwide < (1L << 32) + 5; Kwide++) { int K = (int) Kwide; B }",
                "for (int Khigh = Integer.MAX_VALUE - 5; Khigh > 0; Khigh += 2) { int K = Khigh & 7; B }",
                "{ int K = 0; do B while (++K < 4); }").replace("K", k).replace("B", body);
    }

    /** The kind of loop that gets unrolled or vectorised, or loses its range checks. Late rounds may leave the bounds. */
    String arrayLoop() {
        String type = one("int", "int", "int", "long", "float", "double"), local = type.charAt(0) + one("0", "1");
        String[] operators = type.equals("int") || type.equals("long") ? new String[] {"+", "-", "*", "&", "|", "^"} : new String[] {"+", "-", "*"};
        String element = array(type) + "[j]", other = array(type) + one("[j]", "[j]", "[j - 1]", "[j + 1]", "[" + (length - 1) + " - j]");
        String value = one(other, other + " " + one(operators) + " " + one(local, constant(type), array(type) + "[j]", "j"), local);
        String body = one(element + " " + one(operators) + "= " + value + ";", element + " " + one(operators) + "= " + value + ";", element.replaceAll("bytes|chars|shorts", "a") + " = " + value + ";",
                local + " " + one(operators) + "= " + value + ";", local + " = Math.max(" + local + ", " + other + ");", local + " = " + local + " * 31 + " + other + ";",
                "if (" + other + " > " + local + ") " + one("break;", element + "++;", local + " = " + other + ";"));
        String limit = one("" + (length - 1), "a.length - 1", "round % " + length, (length - 1) + " + round / 5900 * 2");
        return one("for (int j = 1; j < L; j++) ", "for (int j = 1; j < L; j++) ", "for (int j = L - 1; j > 0; j--) ", "for (int j = 1 + (i0 & 3); j <= L - 1; j += 2) ",
                "for (int j = 1 - round / 5900 * 2; j < L; j++) ").replace("L", limit) + "{ " + body + " }";
    }

    String choice(int depth) {
        String[] labels = one("% 6|0|1|2|3", "% 6|0|-1|-4000|3", "& 7|7|5|4|6").split("\\|");
        labels[0] = expression("int", 2) + " " + labels[0];
        if (oneIn(4)) labels = new String[] {word(), "\"Aa\"", "\"BB\"", "\"\"", "\"none\""};
        if (oneIn(6)) return "switch (Support.COLOURS[round % 3]) { case RED: " + block(0) + " case BLUE: " + block(depth - 1) + " }";
        return "switch (" + labels[0] + ") { case " + labels[1] + ": " + block(0) + " case " + labels[2] + ": " + block(depth - 1)
                + " break; case " + labels[3] + ": case " + labels[4] + ": " + block(0) + " default: " + simpleStatement() + " }";
    }

    String statement(int depth) {
        switch (depth <= 0 ? 0 : random.nextInt(15)) {
            case 5: case 6: return "if " + condition(2) + " " + block(depth - 1) + (oneIn(2) ? " else " + block(depth - 1) : "");
            case 7: case 8: return loops < 2 ? countedLoop(depth) : simpleStatement();
            case 9: case 10: return loops == 0 ? arrayLoop() : simpleStatement();
            case 11: {
                String e = "e" + names++, caught = one("ArithmeticException", "RuntimeException", "RuntimeException", "Support.Escape | IndexOutOfBoundsException");
                return "try " + block(depth - 1) + " catch (" + caught + " " + e + ") { l1 += Support.digest(" + e + "); " + simpleStatement() + " }"
                        + (oneIn(2) ? " finally { " + simpleStatement() + " }" : "");
            }
            case 12: return oneIn(2) ? choice(depth) : "synchronized (" + object() + ") " + block(depth - 1);
            case 13: {
                String label = loops > 0 ? " loop" + random.nextInt(loops) : "";
                return "if " + condition(1) + " " + one(loops > 0 ? one("break" + label + ";", "continue;") : "return l0 + o1.i;",
                        "if ((i0 & 15) == 0) throw new Support.Escape(l1);") + " else i1++;";
            }
            default: return simpleStatement();
        }
    }

    String program(String name) {
        StringBuilder text = new StringBuilder("import java.nio.ByteBuffer;\nimport java.util.Arrays;\nimport java.util.function.*;\n");
        text.append("public class " + name + " implements IntToLongFunction {\n");
        text.append("static int iStatic; static long lStatic; static float fStatic; static double dStatic;\n");
        text.append("int round; Support.Box held; Object[] boxes = new Support.Box[16]; LongUnaryOperator step = x -> x + 1;\n");
        text.append("int[][] grid = new int[2][" + length + "];\n");
        for (String type : ELEMENTS) text.append(type + "[] " + type + "s = new " + type + "[" + length + "];\n");
        for (method = 0; method < METHODS; method++) {
            text.append(one("", "", "final ", "private ", "synchronized ") + "long m" + method + "(" + PARAMETERS + ") {\n");
            text.append("float f1 = i1; Support.Box o1 = new Support.Box(i0); int[] a = " + one("ints", "grid[0]", "grid[i0 & 1]") + ";\n");
            text.append(block(3)).append(block(2));
            text.append("return i0 + 3L * i1 + l0 + 5 * l1 + Float.floatToIntBits(f0) + 7L * Float.floatToIntBits(f1) + Double.doubleToLongBits(d0)\n");
            text.append("+ 9 * Double.doubleToLongBits(d1) + a[1] + " + one("o1.l", "o1.digest()", "o1.i + Support.digest(o0)") + ";\n}\n");
        }
        text.append("public long applyAsLong(int n) {\nround = n; held = Support.pick(n * 7, n); fStatic = n; dStatic = -n; long sum = 0; int at = n % " + length + ";\n");
        for (int i = 0; i < METHODS; i++) {
            text.append("try { sum += m" + i + "(n, n * 1000003L, n / 3f, n * 0.7, Support.pick(n, n), n * 31 - 900, -n, 1.0 / n); }\n");
            text.append("catch (RuntimeException e) { sum = sum * 3 + Support.digest(e); }\n");
        }
        // Each round reads one element of each array and renews it, so that none stays zero or NaN.
        text.append("if (n == 4200) boxes = new Object[16];\nif (n == 5850) boxes = new Support.Crate[16];\n");
        for (String type : ELEMENTS) {
            text.append("sum = sum * 31 + Double.hashCode(" + type + "s[at]) + (long) " + type + "s[at]; " + type + "s[at] = (" + type + ") (n * 40503 >> (n & 15));\n");
        }
        text.append("sum += grid[0][at] + 3 * grid[1][at]; grid[n & 1][at] = n;\n");
        return text + "return sum + iStatic + lStatic + Float.hashCode(fStatic) + Double.hashCode(dStatic) + Support.digest(held);\n}\n}\n";
    }

    public static void main(String[] args) throws Exception {
        Path folder = Files.createDirectories(Path.of("generated"));
        int end = Integer.parseInt(args[0]) + Integer.parseInt(args[1]);
        for (int seed = Integer.parseInt(args[0]); seed < end; ) {
            List<String> arguments = new ArrayList<>(List.of("-nowarn", "-proc:none", "-d", "out", "Support.java"));
            for (int batchEnd = Math.min(end, seed + BATCH); seed < batchEnd; seed++) {
                String name = "Program" + seed;
                arguments.add(Files.writeString(folder.resolve(name + ".java"), new Generate(seed).program(name)).toString());
            }
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)) != 0) System.exit(1);
        }
    }
}
