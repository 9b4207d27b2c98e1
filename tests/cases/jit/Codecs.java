// Hot ciphers, checksums, Base64, big numbers and wide strings give the JDK's own results, at any length and offset.
// flags: -Xbatch
// jdk: 11+
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.zip.CRC32C;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

public class Codecs {
    interface Trial { Object run() throws Exception; }

    static final Random RANDOM = new Random(1);

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static void repeat(String name, int times, Trial trial) {
        int hash = 0, failures = 0;
        for (int i = 0; i < times; i++) {
            try {
                hash = 31 * hash + Arrays.deepHashCode(new Object[] {trial.run()});
            } catch (Exception e) {
                hash = 31 * hash + e.toString().hashCode();
                failures++;
            }
        }
        System.out.println(name + " " + hash + " " + failures);
    }

    static Object crypt(Cipher cipher, String algorithm, String mode) throws Exception {
        boolean isAes = algorithm.equals("AES");
        byte[] iv = bytes(isAes ? 16 : 8), plain = bytes(RANDOM.nextInt(700)), text = Arrays.copyOf(plain, plain.length + 32);
        // The counter carries, as far as through all of its bytes.
        Arrays.fill(iv, RANDOM.nextInt(iv.length), iv.length - 1, (byte) -1);
        var key = new SecretKeySpec(bytes(isAes ? 16 + 8 * RANDOM.nextInt(3) : 8), algorithm);
        var parameters = mode.startsWith("ECB") ? null : mode.startsWith("GCM") ? new GCMParameterSpec(128, iv) : new IvParameterSpec(iv);
        int split = RANDOM.nextInt(plain.length + 1);
        cipher.init(Cipher.ENCRYPT_MODE, key, parameters);
        int length = cipher.update(plain, 0, split, text, 0);
        length += cipher.doFinal(plain, split, plain.length - split, text, length);
        byte[] encrypted = text.clone();
        cipher.init(Cipher.DECRYPT_MODE, key, parameters);
        return new Object[] {encrypted, Arrays.copyOf(text, cipher.doFinal(text, 0, length, text, 0))};
    }

    static Object base64() {
        int kind = RANDOM.nextInt(3);
        var encoder = List.of(Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder()).get(kind);
        byte[] text = encoder.encode(bytes(1 + RANDOM.nextInt(2000))), plain = new byte[2100];
        if (RANDOM.nextInt(4) == 0) text[RANDOM.nextInt(text.length)] = (byte) "=+-\n\u00e9".charAt(RANDOM.nextInt(5));
        var decoder = List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()).get(kind);
        return new Object[] {text, decoder.decode(text), decoder.decode(text, plain), plain};
    }

    static Object checksum() {
        CRC32C sum = new CRC32C();
        byte[] data = bytes(10 + RANDOM.nextInt(1500));
        sum.update(data, RANDOM.nextInt(10), data.length - 10);
        sum.update(ByteBuffer.allocateDirect(data.length).put(data).position(RANDOM.nextInt(11)));
        return sum.getValue();
    }

    static BigInteger number() {
        int bits = 1 + RANDOM.nextInt(2200);
        return RANDOM.nextInt(4) == 0 ? BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE) : new BigInteger(bits, RANDOM);
    }

    static String text(String letters, int longest) {
        return RANDOM.ints(RANDOM.nextInt(longest), 0, letters.length())
            .collect(StringBuilder::new, (text, index) -> text.append(letters.charAt(index)), StringBuilder::append).toString();
    }

    static Object strings() {
        String wide = text("aaab\u20ac\u6100\u00e9", 100), other = wide.substring(0, wide.length() / 2) + text("a\u20ac\uffff", 4);
        int from = RANDOM.nextInt(110) - 5;
        return new Object[] {
            wide.indexOf('b', from), wide.indexOf('\u6100'), wide.indexOf(text("ab\u00e9", 4), from), wide.indexOf(text("a\u20ac", 4), from),
            text("aab\u00e9", 100).indexOf(text("ab\u00e9", 5), from),
            wide.compareTo(other), wide.toCharArray(), wide.hashCode(), text("a\u00e9", 200).hashCode(),
            new String(text("aaaaaaaaaaaaaaaa\u00e9", 40).getBytes(java.nio.charset.StandardCharsets.UTF_8), java.nio.charset.StandardCharsets.UTF_8),
        };
    }

    public static void main(String[] args) throws Exception {
        for (String algorithm : List.of("AES", "DES")) {
            for (String mode : List.of("ECB/PKCS5Padding", "CBC/PKCS5Padding", "CTR/NoPadding", "GCM/NoPadding")) {
                if (algorithm.equals("DES") && mode.startsWith("GCM")) continue;
                Cipher cipher = Cipher.getInstance(algorithm + "/" + mode);
                repeat(algorithm + "/" + mode, algorithm.equals("AES") ? 1500 : 20, () -> crypt(cipher, algorithm, mode));
            }
        }
        repeat("base64", 3000, Codecs::base64);
        repeat("checksum", 2000, Codecs::checksum);
        repeat("numbers", 1500, () -> number().pow(2).multiply(number()).modPow(BigInteger.valueOf(1025), number().setBit(0)));
        repeat("strings", 10_000, Codecs::strings);
    }
}
