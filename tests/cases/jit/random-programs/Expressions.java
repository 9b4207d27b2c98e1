import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Random expressions. None depends on the bits of a NaN, on an identity hash, or on an inexact function. */
class Expressions {
    static final String[] TYPES = {"int", "long", "float", "double"};

    final Random random;
    /** The method being written, and the counted loops around this point. */
    int method, loops;

    Expressions(long seed) { random = new Random(seed * 0x9e3779b97f4a7c15L); }

    String one(String... choices) { return choices[random.nextInt(choices.length)]; }

    boolean oneIn(int odds) { return random.nextInt(odds) == 0; }

    String constant(String type) {
        switch (type) {
            case "int": return oneIn(3) ? "(" + (random.nextInt() >> random.nextInt(32)) + ")"
                    : one("0", "1", "2", "(-1)", "3", "7", "8", "31", "32", "255", "65536", "Integer.MIN_VALUE", "Integer.MAX_VALUE");
            case "long": return oneIn(3) ? "(" + (random.nextLong() >> random.nextInt(64)) + "L)"
                    : one("0L", "1L", "(-1L)", "10L", "64L", "0xffffffffL", "4294967296L", "Long.MIN_VALUE", "Long.MAX_VALUE");
            case "float": return one("0f", "(-0f)", "1f", "2f", "1.5f", "3e9f", "0.1f", "Float.NaN");
            default: return one("0d", "(-0d)", "1d", "0.5", "2.25", "1e19", "(-0.3)", "Double.POSITIVE_INFINITY");
        }
    }

    String object() { return one("o0", "o0", "o1", "o1", "o1", "held"); }

    String word() { return "Support.WORDS[" + one("i0", "i1", "round >> 10") + " & 7]"; }

    /** The letter `a` is a local array, which may be another's alias. */
    String array(String type) { return type.equals("int") ? one("ints", "a", "a", "bytes", "chars", "shorts", "grid[i1 & 1]") : type + "s"; }

    String index(int depth) {
        if (loops > 0 && !oneIn(3)) return "k" + random.nextInt(loops) + one("", "", "", " + 1", " * 2 & 15");
        return expression("int", depth) + (oneIn(40) ? " & 15 | round / 5700 << 7" : " & 15");
    }

    String place(String type, int depth) {
        char letter = type.charAt(0);
        switch (random.nextInt(8)) {
            case 0: return object() + "." + (letter == 'i' ? one("i", "b", "c", "s") : letter == 'l' ? one("l", "l", "shared") : letter);
            case 1: return array(type) + "[" + index(depth) + "]";
            case 2: return letter + "Static";
            default: return letter + one("0", "1");
        }
    }

    String condition(int depth) {
        String type = one("int", "int", "long", "float", "double");
        switch (random.nextInt(depth <= 0 ? 6 : 9)) {
            case 0: return "(" + object() + one(" instanceof Support.Crate", " instanceof Support.Shape", ".getClass() == Support.Box.class", " == o1", ".next == null") + ")";
            case 1: return "(round " + one("> 4000", "% 1024 == 1023", "< 5500", "== 5001") + ")";
            case 6: return "(" + condition(depth - 1) + one(" && ", " || ", " ^ ") + condition(depth - 1) + ")";
            case 7: return "(" + object() + ".z " + one("^= ", "== ") + condition(depth - 1) + ")";
            case 8: return "(" + one(word() + one(".equals(", ".startsWith(", ".contains(") + word() + ")", "Arrays.equals(ints, a)",
                    "Support.Box.I.compareAndSet(" + object() + ", i0, i1)", "Thread.holdsLock(o1)", "Double.isNaN(d0)") + ")";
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

    /** Methods that an optimiser knows. Each # stands for an expression of the type whose initial follows. */
    static final String[] LIBRARY = {
        "Integer.bitCount(#i)", "Long.bitCount(#l)", "Integer.numberOfLeadingZeros(#i)", "Long.numberOfLeadingZeros(#l)",
        "Integer.numberOfTrailingZeros(#i)", "Long.numberOfTrailingZeros(#l)", "Integer.reverseBytes(#i)", "Long.reverseBytes(#l)",
        "Short.reverseBytes((short) #i)", "Integer.rotateLeft(#i, #i)", "Long.rotateRight(#l, #i)", "Long.signum(#l)",
        "Integer.compareUnsigned(#i, #i)", "Long.compare(#l, #l)", "Double.compare(#d, #d)", "Integer.toUnsignedLong(#i)",
        "Integer.divideUnsigned(#i, #i | 1)", "Long.remainderUnsigned(#l, #l | 1)", "Math.floorMod(#i, #i | 1)", "Math.floorDiv(#l, #l | 1)",
        "Math.multiplyHigh(#l, #l)", "Math.addExact(round * 360000, (short) #i)", "Math.multiplyExact(round * 46L << 30, 32000L + (byte) #i)",
        "Math.floor(#d)", "Math.ceil(#d)", "Math.rint(#d)", "Math.round(#f)", "Math.round(#d)", "Math.signum(#f)", "(round % 64 == 0 ? Math.fma(#d, #d, #d) : 0)",
        "Float.floatToIntBits(#f)", "Double.doubleToLongBits(#d)", "Float.intBitsToFloat(#i)", "Double.longBitsToDouble(#l)",
        "Long.valueOf(#l).longValue()", "Integer.valueOf(#i).hashCode()", "Double.valueOf(#d).intValue()",
        "(long) Support.Box.L.getAndAdd(o0, (long) #l)", "(int) Support.Box.I.getVolatile(o1)",
        "ByteBuffer.wrap(bytes).getLong(#i & 7)", "Arrays.mismatch(ints, a)", "Arrays.hashCode(bytes)", "Arrays.copyOf(longs, (#i & 15) + 1)[0]",
        "new int[] {#i, #i}[#i & 1]", "new long[#i & 3].length", "Support.WORDS[#i & 7].indexOf('a')", "Support.WORDS[#i & 3 | 3].charAt(#i & 1)",
        "Support.WORDS[#i & 7].compareTo(Support.WORDS[#i & 7])", "new StringBuilder().append(#i).append(Support.WORDS[#i & 7]).toString().hashCode()",
        "step.applyAsLong(#l)", "step.applyAsLong(#l)", "Support.repeat(step, #l, #i & 3)", "o1.copy().digest()",
    };

    String library(int depth) {
        String[] parts = one(LIBRARY).split("#");
        StringBuilder text = new StringBuilder(parts[0]);
        for (int i = 1; i < parts.length; i++) {
            text.append(expression(TYPES["ilfd".indexOf(parts[i].charAt(0))], depth - i)).append(parts[i].substring(1));
        }
        return text.toString();
    }

    String divisor(String type, int depth) {
        String divisor = oneIn(2) ? constant(type) : expression(type, depth);
        if (type.equals("float") || type.equals("double")) return divisor;
        if (oneIn(12)) return "(round - 5300)";
        return divisor.matches(".*[1-9].*") && !divisor.matches(".*[a-z].*") ? divisor : "(" + divisor + " | 1)";
    }

    String expression(String type, int depth) {
        if (depth <= 0) {
            if (loops > 0 && type.equals("int") && oneIn(4)) return "k" + random.nextInt(loops);
            return oneIn(3) ? constant(type) : type.charAt(0) + one("0", "1");
        }
        boolean integral = type.equals("int") || type.equals("long");
        String left = expression(type, depth - 1 - random.nextInt(2)), cast = "((" + type + ") ";
        switch (random.nextInt(17)) {
            case 0: return cast + one("", "", "(byte) ", "(char) ", "(short) ") + expression(one(TYPES), depth - 1) + ")";
            case 1: case 2: return cast + place(type, depth - 1) + ")";
            case 3: return cast + (oneIn(2) ? place(type, depth - 1) + one("++", "--") : "(" + place(type, depth - 1) + one(" += ", " -= ", " *= ") + left + ")") + ")";
            case 4: return "(" + condition(depth - 1) + " ? " + left + " : " + expression(type, depth - 1) + ")";
            case 5: return "Math." + one("min", "max") + "(" + left + ", " + expression(type, depth - 1) + ")";
            case 6: return "(" + one("Math.abs", "-", integral ? "~" : "-") + "(" + left + "))";
            case 7: return method > 0 && loops == 0 ? cast + call(depth) + ")" : left;
            case 8: return cast + one("((Support.Shape) " + object() + ")", object()) + "." + one("twice(", "area(i1, ") + expression("long", depth - 1) + "))";
            case 9: return integral ? "(" + left + one(" << ", " >> ", " >>> ") + expression("int", depth - 1) + ")" : cast + "Math.sqrt(" + left + "))";
            // A floating remainder can take microseconds.
            case 10: return "(" + left + (integral || loops == 0 && oneIn(4) ? one(" / ", " % ") : " / ") + divisor(type, depth - 1) + ")";
            case 11: case 12: return cast + library(depth) + ")";
            default: return "(" + left + (integral ? one(" + ", " - ", " * ", " & ", " | ", " ^ ") : one(" + ", " - ", " * ")) + expression(type, depth - 1) + ")";
        }
    }
}
