// jdk: 11+
import java.lang.invoke.MethodHandles;
import java.math.BigInteger;
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.*;
import java.util.zip.CRC32C;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** Runs the JDK's intrinsified methods, and loops that are vectorised, on seeded input until they are optimised. */
public class CompiledIntrinsics {
    interface Trial { long run(Random random) throws Exception; }

    static byte[] bytes(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    static long cipher(Random random) throws Exception {
        boolean galois = random.nextBoolean();
        Cipher cipher = Cipher.getInstance(galois ? "AES/GCM/NoPadding" : "AES/CBC/PKCS5Padding");
        SecretKeySpec key = new SecretKeySpec(bytes(random, 16 + 8 * random.nextInt(3)), "AES");
        var parameters = galois ? new GCMParameterSpec(128, bytes(random, 12)) : new IvParameterSpec(bytes(random, 16));
        cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
        byte[] secret = cipher.doFinal(bytes(random, random.nextInt(2000)));
        cipher.init(Cipher.DECRYPT_MODE, key, parameters);
        return Arrays.hashCode(secret) * 31L + Arrays.hashCode(cipher.doFinal(secret));
    }

    static long digests(Random random) throws Exception {
        byte[] data = bytes(random, 3 + random.nextInt(700));
        CRC32C crc = new CRC32C();
        crc.update(data, 1, data.length - 2);
        String name = List.of("SHA-1", "SHA-256", "SHA-512").get(random.nextInt(3));
        return crc.getValue() + Arrays.hashCode(MessageDigest.getInstance(name).digest(data));
    }

    static long integers(Random random) {
        BigInteger a = new BigInteger(1 + random.nextInt(900), random), modulus = new BigInteger(random.nextInt(600), random).setBit(0);
        return a.modPow(BigInteger.valueOf(random.nextInt(1 << 20)), modulus).multiply(a).pow(2).hashCode();
    }

    static String text(Random random, int length) {
        String alphabet = List.of("ab", "ab\u00e9", "ab\u20ac").get(random.nextInt(3));
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = alphabet.charAt(random.nextInt(random.nextInt(30) == 0 ? alphabet.length() : 2));
        return new String(chars);
    }

    static long strings(Random random) {
        String a = text(random, random.nextInt(70)), b = text(random, random.nextInt(5));
        ByteBuffer encoded = ByteBuffer.allocate(300);
        (random.nextBoolean() ? StandardCharsets.UTF_8 : StandardCharsets.ISO_8859_1).newEncoder().encode(CharBuffer.wrap(a.toCharArray()), encoded, true);
        return Objects.hash(a.indexOf(b, random.nextInt(80) - 5), a.indexOf('\u00e9', 3), a.compareTo(b), (a + b).equals(b + a), a.startsWith(b),
            new StringBuilder(a).insert(a.length() / 2, b).toString(), encoded.flip());
    }

    static final double[] REALS = {0.0, -0.0, 1.5, -2.5, Double.NaN, Double.POSITIVE_INFINITY, Double.MIN_VALUE, 1e300};

    static long reals(Random random) {
        double a = REALS[random.nextInt(REALS.length)], b = REALS[random.nextInt(REALS.length)], c = random.nextDouble();
        return Objects.hash(Math.min(a, b), Math.max(a, b), Math.min((float) a, (float) c), Math.max((float) b, (float) a), Math.fma(a, c, b),
            Math.fma((float) c, (float) c, (float) a), StrictMath.sin(c), StrictMath.atan2(a, c), Math.floor(a), Math.ceil(b - c), Math.abs(a), (int) a, (long) b);
    }

    static long vectors(Random random) {
        int length = random.nextInt(300), from = random.nextInt(9), k = random.nextInt();
        byte[] bytes = bytes(random, length), mask = random.nextInt(4) == 0 ? bytes : bytes(random, length);
        char[] chars = new char[length];
        int[] ints = random.ints(length).toArray();
        long[] longs = random.longs(length).toArray();
        float[] floats = new float[length];
        double[] doubles = random.doubles(length).toArray();
        boolean[] flags = new boolean[length];
        Arrays.fill(chars, (char) k);
        Arrays.fill(floats, k);
        Arrays.fill(flags, length / 3, length, true);
        for (int i = from; i < length; i++) bytes[i] = (byte) (bytes[i] + k ^ mask[i]);
        for (int i = from; i < length; i++) chars[i] = (char) (chars[i] * k - 3);
        for (int i = from; i < length; i++) ints[i] = ints[i] * ints[i] | k;
        for (int i = from; i < length; i++) longs[i] = k - longs[i] & 0x123456789abcdefL;
        for (int i = from; i < length; i++) floats[i] = 7 / floats[i] - from;
        for (int i = from; i < length; i++) doubles[i] += doubles[i] * k;
        for (int i = from + 1; i < length; i++) ints[i] += ints[i - 1];
        return Arrays.deepHashCode(new Object[] {bytes, chars, ints, longs, floats, doubles, flags});
    }

    static long copies(Random random) {
        Object[] arrays = {new String[] {"a", "b", null}, new Object[] {"c", 1, "d"}, new Integer[3], new int[] {1, 2, 3}, new long[3], "text", null};
        Object source = arrays[random.nextInt(arrays.length)], target = arrays[random.nextInt(arrays.length)];
        try {
            System.arraycopy(source, random.nextInt(3) - 1, target, random.nextInt(2), random.nextInt(4));
        } catch (RuntimeException e) {
            arrays[5] = e.getClass().getName();
        }
        return Arrays.deepHashCode(arrays) + MethodHandles.lookup().lookupClass().getName().length();
    }

    static void repeat(String name, int count, Trial trial) throws Exception {
        Random random = new Random(1);
        long hash = 0;
        for (int i = 0; i < count; i++) hash = hash * 31 + trial.run(random);
        System.out.println(name + " " + hash);
    }

    public static void main(String[] arguments) throws Exception {
        repeat("ciphers", 2000, CompiledIntrinsics::cipher);
        repeat("digests", 20_000, CompiledIntrinsics::digests);
        repeat("integers", 4000, CompiledIntrinsics::integers);
        repeat("strings", 50_000, CompiledIntrinsics::strings);
        repeat("reals", 50_000, CompiledIntrinsics::reals);
        repeat("vectors", 20_000, CompiledIntrinsics::vectors);
        repeat("copies", 50_000, CompiledIntrinsics::copies);
    }
}
