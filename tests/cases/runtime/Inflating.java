// Inflater, CRC32 and Adler32: counts, checksums, dictionaries and error messages, however the bytes are divided.
// jdk: 11+
import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.zip.*;

public class Inflating {
    static final Random RANDOM = new Random(7);
    static final byte UNTOUCHED = 0x55;

    static byte[] text(int length) {
        StringBuilder text = new StringBuilder();
        while (text.length() < length) text.append(Integer.toString(RANDOM.nextInt(300), 7)).append(' ');
        return Arrays.copyOf(text.toString().getBytes(), length);
    }

    static byte[] deflate(byte[] plain, int level, boolean raw, byte[] dictionary) {
        Deflater deflater = new Deflater(level, raw);
        if (dictionary != null) deflater.setDictionary(dictionary);
        deflater.setInput(plain);
        deflater.finish();
        byte[] packed = new byte[plain.length + 1000];
        return Arrays.copyOf(packed, deflater.deflate(packed));
    }

    static String state(Inflater inflater) {
        return inflater.getBytesRead() + " in, " + inflater.getBytesWritten() + " out, " + inflater.getRemaining()
            + " left, adler " + inflater.getAdler() + (inflater.finished() ? ", finished" : "")
            + (inflater.needsInput() ? ", needs input" : "") + (inflater.needsDictionary() ? ", needs dictionary" : "");
    }

    /** Gives the final state, and a hash of every state on the way. */
    static String inflate(Inflater inflater, byte[] packed, int inputStep, int outputStep) {
        CRC32 output = new CRC32();
        int fed = 0, states = 0;
        try {
            while (!inflater.finished() && !inflater.needsDictionary()) {
                byte[] piece = new byte[outputStep + 2];
                Arrays.fill(piece, UNTOUCHED);
                int count = inflater.inflate(piece, 1, outputStep);
                output.update(piece);
                states = 31 * states + state(inflater).hashCode();
                if (count == 0 && inflater.needsInput() && !inflater.finished()) {
                    if (fed == packed.length) break;
                    int length = Math.min(inputStep, packed.length - fed);
                    inflater.setInput(packed, fed, length);
                    fed += length;
                }
            }
        } catch (DataFormatException e) {
            return e.getMessage() + " after " + inflater.getBytesWritten();
        }
        return state(inflater) + " " + output.getValue() + " " + states;
    }

    static void pieces() {
        for (boolean raw : new boolean[] {true, false}) {
            Inflater inflater = new Inflater(raw);
            System.out.println(state(inflater));
            for (int length : new int[] {0, 1, 3000, 200_000}) {
                for (int level : new int[] {0, 6}) {
                    byte[] packed = deflate(text(length), level, raw, null);
                    packed = Arrays.copyOf(packed, packed.length + 9);
                    for (int[] steps : new int[][] {{1, 9}, {512, 100}, {1 << 20, 1024}, {1 << 20, 1 << 18}}) {
                        if (length > 3000 && steps[0] == 1) continue;
                        inflater.reset();
                        System.out.println(inflate(inflater, packed, steps[0], steps[1]));
                    }
                }
            }
        }
    }

    static void damage() {
        Map<String, Integer> messages = new TreeMap<>();
        int all = 0;
        for (int round = 0; round < 3000; round++) {
            boolean raw = round % 2 == 0;
            byte[] packed = deflate(text(round % 3 == 0 ? 40 : 900), round % 50 < 2 ? 0 : 6, raw, null);
            packed[RANDOM.nextInt(round % 5 == 0 ? 3 : packed.length)] ^= 1 << RANDOM.nextInt(8);
            Inflater inflater = new Inflater(raw);
            String result = inflate(inflater, packed, round % 7 == 0 ? 3 : 4096, 4096);
            inflater.end();
            messages.merge(Character.isDigit(result.charAt(0)) ? "no error" : result.replaceAll(" after.*", ""), 1, Integer::sum);
            all = 31 * all + result.hashCode();
        }
        System.out.println(messages + " " + all);
        Inflater inflater = new Inflater(true);
        for (int i = 0; i < 2; i++) System.out.println(inflate(inflater, new byte[] {7, 0}, 2, 9) + ": " + state(inflater));
    }

    static void dictionaries() throws Exception {
        byte[] dictionary = text(500), plain = text(800), output = new byte[1000];
        Inflater inflater = new Inflater();
        offer(inflater, dictionary);
        inflater.setInput(deflate(plain, 6, false, dictionary));
        for (int i = 0; i < 2; i++) System.out.println(inflater.inflate(output) + ": " + state(inflater));
        offer(inflater, plain);
        inflater.setDictionary(ByteBuffer.allocateDirect(500).put(dictionary).flip());
        System.out.println(state(inflater));
        System.out.println(inflater.inflate(output) + ": " + state(inflater));
        inflater = new Inflater(true);
        offer(inflater, dictionary);
        System.out.println(inflate(inflater, deflate(plain, 6, true, dictionary), 1000, 1000));
        inflater.reset();
        System.out.println(inflate(inflater, deflate(plain, 6, true, dictionary), 1000, 1000));
    }

    static void offer(Inflater inflater, byte[] dictionary) {
        try {
            inflater.setDictionary(dictionary);
        } catch (IllegalArgumentException e) {
            System.out.println(e);
        }
    }

    static void buffers() throws Exception {
        byte[] plain = text(5000), packed = deflate(plain, 6, false, null);
        for (int kinds = 0; kinds < 4; kinds++) {
            ByteBuffer input = kinds < 2 ? ByteBuffer.allocate(6000) : ByteBuffer.allocateDirect(6000);
            ByteBuffer output = kinds % 2 == 0 ? ByteBuffer.allocate(6000) : ByteBuffer.allocateDirect(6000);
            Inflater inflater = new Inflater();
            inflater.setInput(input.put((byte) 0).put(packed).flip().position(1));
            System.out.println(inflater.inflate(output.limit(0)) + " " + inflater.inflate(output.limit(6000).position(3)));
            System.out.println(output.flip().position(3).equals(ByteBuffer.wrap(plain)) + " " + state(inflater));
            for (Checksum sum : new Checksum[] {new CRC32(), new Adler32()}) {
                sum.update(-2);
                sum.update(plain, 5, 777);
                sum.update(output.position(9));
                System.out.println(sum.getValue());
            }
        }
    }

    /** A class file that the VM has met before may come from its cache. */
    static void classFile() throws Exception {
        byte[] plain = Inflating.class.getResourceAsStream("Inflating.class").readAllBytes();
        byte[] packed = deflate(plain, 6, true, null);
        for (int size : new int[] {packed.length, packed.length, 100}) {
            Inflater inflater = new Inflater(true);
            InputStream in = new InflaterInputStream(new ByteArrayInputStream(packed), inflater, size);
            byte[] start = in.readNBytes(3), rest = in.readAllBytes();
            System.out.println(start[0] + " " + Arrays.equals(rest, Arrays.copyOfRange(plain, 3, plain.length)));
            System.out.println(inflater.getBytesRead() == packed.length && inflater.finished() && inflater.needsInput());
        }
    }

    public static void main(String[] args) throws Exception {
        pieces();
        damage();
        dictionaries();
        buffers();
        classFile();
    }
}
