import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/**
 * Prints the thread's CPU time, in nanoseconds, for one operation of each kind that a compiler treats specially.
 * Run it with `java Micro.java [NAME...]` on each VM.
 */
public class Micro {
    interface Kernel { long run(int count) throws Exception; }
    interface Shape { int area(); }
    record Square(int side) implements Shape { public int area() { return side * side; } }
    record Line(int length) implements Shape { public int area() { return 0; } }
    record Dot(int size) implements Shape { public int area() { return 1; } }
    record Box(int side) implements Shape { public int area() { return 6 * side; } }
    record Point(int x, int y) {}

    static final Map<String, Kernel> KERNELS = new LinkedHashMap<>();
    static final SecretKeySpec KEY = new SecretKeySpec(new byte[16], "AES");
    static byte[] bytes = new byte[4096], output = new byte[8192];
    static int[] ints = new int[1000], others = new int[1000];
    static float[] floats = new float[1000];
    static Object[] things = {"a", 1, null, "b"};
    static Shape[] shapes = {new Square(1), new Line(2), new Dot(3), new Box(4)};
    static String text = "The quick brown fox. ".repeat(20), wide = text + "\u20ac!";
    static Object kept = new Object();
    static long nonce;

    static int descend(int depth) {
        if (depth == 0) throw new IllegalStateException();
        return descend(depth - 1) + 1;
    }

    static Kernel cipher(String mode) {
        return n -> {
            Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
            for (int i = 0; i < n; i++) {
                byte[] iv = ByteBuffer.allocate(16).putLong(nonce++).array();
                cipher.init(Cipher.ENCRYPT_MODE, KEY, mode.equals("GCM") ? new GCMParameterSpec(128, iv, 0, 12) : new IvParameterSpec(iv));
                cipher.doFinal(bytes, 0, bytes.length, output);
            }
            return output[0];
        };
    }

    static Kernel checksum(Checksum sum) {
        return n -> { for (int i = 0; i < n; i++) sum.update(bytes, 0, bytes.length); return sum.getValue(); };
    }

    static Kernel digest(String name) {
        return n -> { var sum = MessageDigest.getInstance(name); for (int i = 0; i < n; i++) sum.update(bytes); return sum.digest()[0]; };
    }

    static void exceptions() {
        KERNELS.put("null", n -> { long s = 0; for (int i = 0; i < n; i++) try { s += things[i & 2].hashCode(); } catch (NullPointerException e) { s++; } return s; });
        KERNELS.put("bounds", n -> { long s = 0; for (int i = 0; i < n; i++) try { s += ints[i & 1024]; } catch (IndexOutOfBoundsException e) { s++; } return s; });
        KERNELS.put("cast", n -> { long s = 0; for (int i = 0; i < n; i++) try { s += (Integer) things[i & 1]; } catch (ClassCastException e) { s++; } return s; });
        KERNELS.put("divide", n -> { long s = 0; for (int i = 0; i < n; i++) try { s += i / (i & 1); } catch (ArithmeticException e) { s++; } return s; });
        KERNELS.put("throw", n -> { long s = 0; for (int i = 0; i < n; i++) try { descend(0); } catch (IllegalStateException e) { s++; } return s; });
        KERNELS.put("unwind", n -> { long s = 0; for (int i = 0; i < n; i++) try { descend(20); } catch (IllegalStateException e) { s++; } return s; });
    }

    static void library() {
        KERNELS.put("encode64", n -> { long s = 0; for (int i = 0; i < n; i++) s += Base64.getEncoder().encode(bytes, output); return s; });
        byte[] encoded = Base64.getEncoder().encode(bytes);
        KERNELS.put("decode64", n -> { long s = 0; for (int i = 0; i < n; i++) s += Base64.getDecoder().decode(encoded, output); return s; });
        for (String mode : List.of("GCM", "CTR", "CBC")) KERNELS.put(mode, cipher(mode));
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) KERNELS.put(sum.getClass().getSimpleName(), checksum(sum));
        for (String name : List.of("MD5", "SHA-1", "SHA-256", "SHA-512")) KERNELS.put(name, digest(name));
        BigInteger big = new BigInteger(2048, new Random(1)).setBit(0);
        KERNELS.put("modPow", n -> { long s = 0; for (int i = 0; i < n; i++) s += big.shiftRight(9).modPow(BigInteger.valueOf(65537), big).intValue(); return s; });
        KERNELS.put("sin", n -> { double s = 0; for (int i = 0; i < n; i++) s += Math.sin(i & 1023) + Math.cos(i & 511); return (long) s; });
        KERNELS.put("log", n -> { double s = 0; for (int i = 0; i < n; i++) s += Math.log(i + 1) + Math.exp(i & 15); return (long) s; });
        KERNELS.put("pow", n -> { double s = 0; for (int i = 0; i < n; i++) s += Math.pow(i, 1.3); return (long) s; });
        KERNELS.put("square", n -> { double s = 0; for (int i = 0; i < n; i++) s += Math.pow(i, 2); return (long) s; });
        KERNELS.put("round", n -> { long s = 0; for (int i = 0; i < n; i++) s += Math.round(i * 0.3) + (long) Math.fma(i, 0.5, 1); return s; });
        KERNELS.put("jni", n -> { long s = 0; Deflater d = new Deflater(); for (int i = 0; i < n; i++) s += d.getAdler(); return s; });
        KERNELS.put("fill", n -> { for (int i = 0; i < n; i++) Arrays.fill(others, i); return others[0]; });
        KERNELS.put("equals", n -> { long s = 0; byte[] copy = bytes.clone(); for (int i = 0; i < n; i++) if (Arrays.equals(bytes, copy)) s++; return s; });
        KERNELS.put("hashCode", n -> { long s = 0; for (int i = 0; i < n; i++) s += Arrays.hashCode(bytes) + text.substring(1).hashCode(); return s; });
        KERNELS.put("indexOf", n -> { long s = 0; for (int i = 0; i < n; i++) s += text.indexOf('!') + text.indexOf("fox!"); return s; });
        KERNELS.put("wide", n -> { long s = 0; String other = wide + "?"; for (int i = 0; i < n; i++) s += wide.indexOf('!') + wide.indexOf("fox!") + wide.compareTo(other); return s; });
        KERNELS.put("utf8", n -> { long s = 0; for (int i = 0; i < n; i++) s += new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).length(); return s; });
        KERNELS.put("builder", n -> { long s = 0; for (int i = 0; i < n; i++) s += new StringBuilder().append("a").append(i).append('b').toString().length(); return s; });
        KERNELS.put("clone", n -> { var list = new ArrayList<>(List.of(1, 2)); for (int i = 0; i < n; i++) kept = list.clone(); return 0; });
    }

    static void objects() {
        KERNELS.put("lock", n -> { Object lock = kept; for (int i = 0; i < n; i++) synchronized (lock) { nonce++; } return nonce; });
        KERNELS.put("elide", n -> { long s = 0; for (int i = 0; i < n; i++) synchronized (new Object()) { s += i; } return s; });
        KERNELS.put("buffer", n -> { long s = 0; for (int i = 0; i < n; i++) s += new StringBuffer().append("a").append(i).append('b').toString().length(); return s; });
        KERNELS.put("grid", n -> { for (int i = 0; i < n; i++) kept = new int[4][4]; return 0; });
        KERNELS.put("merge", n -> { long s = 0; for (int i = 0; i < n; i++) { Point p = (i & 1) == 0 ? new Point(i, 1) : new Point(2, i); s += p.x + p.y; } return s; });
        KERNELS.put("carry", n -> { Point p = new Point(0, 0); for (int i = 0; i < n; i++) p = new Point(p.y + i, p.x); return p.x; });
        KERNELS.put("boxes", n -> { Long s = 0L; for (int i = 0; i < n; i++) s += i; return s; });
        KERNELS.put("interface", n -> { long s = 0; for (int i = 0; i < n; i++) s += shapes[i & 3].area(); return s; });
        KERNELS.put("instanceof", n -> { long s = 0; for (int i = 0; i < n; i++) if (things[i & 3] instanceof Comparable) s++; return s; });
    }

    static void loops() {
        KERNELS.put("count", n -> { long s = 0; for (int i = 0; i < n; i++) s += i ^ s >> 3; return s; });
        KERNELS.put("sum", n -> { int s = 0; for (int i = 0; i < n; i++) for (int x : ints) s += x; return s; });
        KERNELS.put("wideSum", n -> { long s = 0; for (int i = 0; i < n; i++) for (int x : ints) s += x; return s; });
        KERNELS.put("dot", n -> { int s = 0; for (int i = 0; i < n; i++) for (int j = 0; j < ints.length; j++) s += ints[j] * others[j]; return s; });
        KERNELS.put("shift", n -> { for (int i = 0; i < n; i++) for (int j = 0; j < ints.length; j++) others[j] = ints[j] >> 3 ^ ints[j] << 2; return 0; });
        KERNELS.put("scale", n -> { for (int i = 0; i < n; i++) for (int j = 0; j < floats.length; j++) floats[j] = floats[j] * 0.5f + 1; return 0; });
        KERNELS.put("search", n -> { long s = 0; for (int i = 0; i < n; i++) { int j = 0; while (j < ints.length && ints[j] != 7) j++; s += j; } return s; });
        KERNELS.put("choose", n -> { long s = 0, x = 1; for (int i = 0; i < n; i++) { x = x * 6364136223846793005L + 1; s += x < 0 ? 3 : i; } return s; });
    }

    static long time(Kernel kernel, int count) throws Exception {
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        output[0] = (byte) kernel.run(count);
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
    }

    public static void main(String[] args) throws Exception {
        new Random(1).nextBytes(bytes);
        Arrays.setAll(ints, i -> i * 1_000_003);
        exceptions(); library(); objects(); loops();
        for (String name : args.length > 0 ? List.of(args) : KERNELS.keySet()) {
            double best = Double.MAX_VALUE;
            for (int round = 0, count = 16; round < 100; round++) {
                long time = time(KERNELS.get(name), count);
                if (round >= 70) best = Math.min(best, (double) time / count);
                if (time < 2_000_000 && count < 1 << 28) count *= 2;
            }
            System.out.printf("%-12s %10.2f%n", name, best);
        }
    }
}
