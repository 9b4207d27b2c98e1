import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Writes random programs that always end: loops are counted, and a method calls only those before it. */
public class Generate {
    static final String[] TYPES = {"int", "long", "float", "double"};
    static final String PARAMETERS = "int i0, long l0, float f0, double d0, Support.Box o0, int i1, long l1, double d1";
    static final int METHODS = 4;

    final Random random;
    int method, names, loops;

    Generate(long seed) { random = new Random(seed * 0x9e3779b97f4a7c15L); }

    String one(String... choices) { return choices[random.nextInt(choices.length)]; }

    String constant(String type) {
        switch (type) {
            case "int": return one("0", "1", "(-1)", "3", "7", "31", "32", "255", "65536", "Integer.MIN_VALUE", "Integer.MAX_VALUE");
            case "long": return one("0L", "1L", "(-1L)", "10L", "64L", "4294967296L", "Long.MIN_VALUE", "0x123456789abcdefL");
            case "float": return one("0f", "(-0f)", "1.5f", "3e9f", "0.1f", "Float.NaN");
            default: return one("0d", "(-0d)", "2.25", "1e19", "(-0.3)", "Double.POSITIVE_INFINITY");
        }
    }

    String object() { return one("o0", "o0", "o1", "o1", "held"); }

    String index(int depth) {
        if (loops > 0 && random.nextInt(3) > 0) return "k" + random.nextInt(loops) + one("", "", "", " + 1", " * 2 & 15");
        return expression("int", depth) + (random.nextInt(40) == 0 ? " % 17" : " & 15");
    }

    String place(String type, int depth) {
        char letter = type.charAt(0);
        switch (random.nextInt(8)) {
            case 0: return object() + "." + (letter == 'i' ? one("i", "b", "c", "s") : letter == 'l' ? one("l", "shared") : letter);
            case 1: return (letter == 'i' ? one("int", "byte", "char", "short") : type) + "s[" + index(depth) + "]";
            case 2: return letter + "Static";
            default: return letter + one("0", "1");
        }
    }

    String condition(int depth) {
        String type = one("int", "int", "long", "float", "double");
        switch (random.nextInt(depth <= 0 ? 5 : 8)) {
            case 0: return "(" + object() + " instanceof " + one("Support.Crate", "Support.Barrel", "Support.Shape") + ")";
            case 1: return "(round " + one("> 4000", "% 1024 == 1023", "< 5500") + ")";
            case 5: return "(" + condition(depth - 1) + one(" && ", " || ", " ^ ") + condition(depth - 1) + ")";
            case 6: return "(" + object() + ".z " + one("^= ", "== ") + condition(depth - 1) + ")";
            default: return "(" + expression(type, depth - 1) + one(" < ", " <= ", " == ", " != ", " > ", " >= ") + expression(type, depth - 1) + ")";
        }
    }

    String call(int depth) {
        List<String> arguments = new ArrayList<>();
        for (String type : "int long float double object int long double".split(" ")) {
            arguments.add(type.equals("object") ? object() : expression(type, depth - 2));
        }
        return "m" + random.nextInt(method) + "(" + String.join(", ", arguments) + ")";
    }

    String expression(String type, int depth) {
        if (depth <= 0) return random.nextInt(3) == 0 ? constant(type) : type.charAt(0) + one("0", "1");
        boolean integral = type.equals("int") || type.equals("long");
        String left = expression(type, depth - 1 - random.nextInt(2)), cast = "((" + type + ") ";
        switch (random.nextInt(15)) {
            case 0: return cast + one("", "", "(byte) ", "(char) ", "(short) ") + expression(one(TYPES), depth - 1) + ")";
            case 1: return cast + place(type, depth - 1) + ")";
            case 2: return cast + "(" + place(type, depth - 1) + one(" += ", " -= ", " *= ") + left + "))";
            case 3: return cast + place(type, depth - 1) + one("++", "--") + ")";
            case 4: return "(" + condition(depth - 1) + " ? " + left + " : " + expression(type, depth - 1) + ")";
            case 5: return "Math." + one("min", "max") + "(" + left + ", " + expression(type, depth - 1) + ")";
            case 6: return "(" + one("Math.abs", "-", integral ? "~" : "-") + "(" + left + "))";
            case 7: return method > 0 && loops == 0 ? cast + call(depth) + ")" : left;
            case 8: return cast + "((Support.Shape) " + object() + ")." + one("twice(", "area(i1, ") + expression("long", depth - 1) + "))";
            case 9: return integral ? "(" + left + one(" << ", " >> ", " >>> ") + expression("int", depth - 1) + ")" : cast + "Math.sqrt(" + left + "))";
            case 10: return "(" + left + one(" / ", " % ") + "(" + expression(type, depth - 1) + (integral && random.nextInt(12) > 0 ? " | 1))" : "))");
            case 11: return cast + "(long) " + one("Long.bitCount(", "Long.numberOfTrailingZeros(", "Long.reverseBytes(", "Long.valueOf(", "Long.signum(") + expression("long", depth - 1) + "))";
            default: return "(" + left + (integral ? one(" + ", " - ", " * ", " & ", " | ", " ^ ") : one(" + ", " - ", " * ")) + expression(type, depth - 1) + ")";
        }
    }

    String block(int depth) {
        StringBuilder text = new StringBuilder("{\n");
        for (int count = 1 + random.nextInt(3); count > 0; count--) text.append(statement(depth)).append('\n');
        return text + "}";
    }

    String statement(int depth) {
        String type = one(TYPES);
        switch (random.nextInt(depth <= 0 ? 6 : 14)) {
            case 0: return object() + " = " + one("Support.pick(" + expression("int", 1) + ", round)", "new Support.Box(i1)", "o1") + ";";
            case 1: return one("o1.next = " + object() + ";", "if (o1.next != null) o1 = o1.next;", "boxes[" + index(1) + "] = " + object() + ";",
                    "i1 += (\"\" + i0 + l1).hashCode();", "System.arraycopy(ints, i0 & 7, ints, i1 & 7, 8);", "i0 ^= o0.guarded(i1 & 63);");
            case 6: case 7: return "if " + condition(2) + " " + block(depth - 1) + (random.nextBoolean() ? " else " + block(depth - 1) : "");
            case 8: case 9: {
                if (loops == 2) return statement(0);
                String k = "k" + loops++, head = one(" = 0; K < 15; K++", " = 14; K >= 0; K--", " = i0 & 3; K < ints.length - 1; K += 3", " = 0; K < (i1 & 7); K++");
                String loop = "for (int " + k + head.replace("K", k) + ") " + block(depth - 1);
                loops--;
                return loop;
            }
            case 10: return "try " + block(depth - 1) + one(" catch (ArithmeticException e", " catch (RuntimeException e") + names++ + ") " + block(0) + one("", " finally " + block(0));
            case 11: return "switch (" + expression("int", 2) + " % 6) { case 0: " + block(0) + " case 1: " + block(depth - 1) + " break; case " + one("2", "-4000") + ": case 3: " + block(0) + " default: " + block(0) + " }";
            case 12: return "synchronized (" + object() + ") " + block(depth - 1);
            case 13: return "if " + condition(1) + " " + one(loops > 0 ? "continue;" : "return l0;", loops > 0 ? "break;" : "i1++;", "if (i0 % 9 == 0) throw new IllegalStateException();");
            default: return place(type, 1) + one(" += ", " -= ", " *= ") + expression(type, 1 + random.nextInt(5)) + ";";
        }
    }

    String program(String name) {
        StringBuilder text = new StringBuilder("public class " + name + " implements java.util.function.IntToLongFunction {\n");
        text.append("static int iStatic; static long lStatic; static float fStatic; static double dStatic;\n");
        text.append("int round; Support.Box held; Support.Box[] boxes = new Support.Box[16];\n");
        for (String type : "int long float double byte char short".split(" ")) text.append(type + "[] " + type + "s = new " + type + "[16];\n");
        for (method = 0; method < METHODS; method++) {
            text.append("long m" + method + "(" + PARAMETERS + ") {\nfloat f1 = i1; Support.Box o1 = new Support.Box(i0);\n");
            text.append(block(3)).append(block(2));
            text.append("return i0 + 3L * i1 + l0 + 5 * l1 + Float.floatToIntBits(f0 + f1) + Double.doubleToLongBits(d0 - d1) + o1.l;\n}\n");
        }
        text.append("public long applyAsLong(int n) {\nround = n; held = Support.pick(n * 7, n); fStatic = n; dStatic = -n; long sum = 0;\n");
        for (int i = 0; i < METHODS; i++) {
            text.append("try { sum += m" + i + "(n, n * 1000003L, n / 3f, n * 0.7, Support.pick(n, n), n * 31 - 900, -n, 1.0 / n); } catch (ArithmeticException e) { sum++; }\n");
        }
        text.append("return sum + iStatic + lStatic + java.util.Arrays.hashCode(ints) + longs[n & 15] + bytes[n & 15] + chars[n & 15] + (long) doubles[n & 15];\n}\n}\n");
        return text.toString();
    }

    public static void main(String[] args) throws Exception {
        Path folder = Files.createDirectories(Path.of("generated"));
        List<String> names = new ArrayList<>();
        for (int seed = Integer.parseInt(args[0]); names.size() < Integer.parseInt(args[1]); seed++) {
            names.add("Program" + seed);
            Files.writeString(folder.resolve("Program" + seed + ".java"), new Generate(seed).program("Program" + seed));
        }
        Files.write(folder.resolve("index.txt"), names);
    }
}
