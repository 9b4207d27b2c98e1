import java.nio.ByteBuffer;
import java.util.*;

/**
 * Damages a class file in one to three places. Most changes are aimed, so that they get past the format checks. They
 * fall in one method's code or in no code, because HotSpot verifies methods in the order of their names' addresses.
 */
class Mutant {
    /** By tag; a text's length varies. */
    static final int[] CONSTANT_SIZES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    static final int[] VERSIONS = {45, 48, 49, 49, 49, 50, 51, 52, 53, 55, 60, 61};

    record Span(int start, int length) {}

    /** Several changes outside code may break several methods, each in its own way. */
    record Damaged(byte[] bytes, boolean isScattered) {}

    final byte[] seed;
    final List<Span> constants = new ArrayList<>(), flags = new ArrayList<>(), attributes = new ArrayList<>();
    /** For each method: its instructions, and what the verifier reads beside them. */
    final List<Span> code = new ArrayList<>();
    final Map<Span, List<Span>> aroundCode = new HashMap<>();

    Mutant(byte[] seed) {
        this.seed = seed;
        ByteBuffer in = ByteBuffer.wrap(seed).position(8);
        String[] texts = new String[in.getChar()];
        for (int index = 1; index < texts.length; index++) {
            int tag = in.get(), length = tag == 1 ? in.getChar() : CONSTANT_SIZES[tag];
            if (tag == 1) texts[index] = new String(seed, in.position(), length);
            if (tag == 5 || tag == 6) index++;
            if (length > 0) constants.add(take(in, length));
        }
        flags.add(take(in, 2));
        attributes.add(take(in, 6 + 2 * in.getChar(in.position() + 4)));
        for (int table = 0; table < 2; table++) {
            for (int members = in.getChar(); members > 0; members--) {
                flags.add(take(in, 2));
                attributes.add(take(in, 4));
                readAttributes(in, texts);
            }
        }
        readAttributes(in, texts);
    }

    static Span take(ByteBuffer in, int length) {
        return new Span(in.position(in.position() + length).position() - length, length);
    }

    void readAttributes(ByteBuffer in, String[] texts) {
        for (int count = in.getChar(); count > 0; count--) {
            String name = texts[in.getChar(in.position())];
            if (name.equals("Code")) {
                attributes.add(take(in, 6));
                Span limits = take(in, 4), instructions = take(in, in.getInt()), handlers = take(in, 2 + 8 * in.getChar(in.position()));
                code.add(instructions);
                aroundCode.put(instructions, new ArrayList<>(List.of(limits, handlers)));
                readAttributes(in, texts);
            } else {
                boolean isOfCode = name.equals("StackMapTable") || name.equals("LocalVariableTable");
                (isOfCode ? aroundCode.get(code.get(code.size() - 1)) : attributes).add(take(in, 6 + in.getInt(in.position() + 2)));
            }
        }
    }

    /** Any byte of the spans, each as likely as another. */
    static int place(List<Span> spans, Random random) {
        int skipped = random.nextInt(spans.stream().mapToInt(Span::length).sum()), index = 0;
        while (skipped >= spans.get(index).length) skipped -= spans.get(index++).length;
        return spans.get(index).start + skipped;
    }

    Damaged next(Random random) {
        byte[] bytes = seed.clone();
        if (random.nextInt(50) == 0) return new Damaged(Arrays.copyOf(bytes, random.nextInt(bytes.length + 4)), false);
        // Versions before 50 have their types inferred.
        if (random.nextBoolean()) bytes[7] = (byte) VERSIONS[random.nextInt(VERSIONS.length)];
        int target = code.isEmpty() || random.nextInt(3) == 0 ? -1 : place(code, random);
        List<Span> method = code.stream().filter(span -> span.start <= target && target < span.start + span.length).toList();
        int changes = random.nextInt(4) == 0 ? 2 + random.nextInt(2) : 1;
        for (int change = 0; change < changes; change++) {
            int kind = method.isEmpty() ? random.nextInt(5) : 5 + random.nextInt(10);
            if (kind == 0) {
                bytes[place(flags, random)] ^= 1 << random.nextInt(8);
                continue;
            }
            List<Span> spans = kind == 1 ? List.of(new Span(8, bytes.length - 8)) : kind == 2 ? constants : kind < 5 ? attributes : kind < 8 ? aroundCode.get(method.get(0)) : method;
            int at = place(spans, random), other = place(spans, random);
            switch (random.nextInt(8)) {
                case 0 -> bytes[at] = (byte) random.nextInt(256);
                case 1 -> bytes[at] = (byte) (spans == constants ? "/.;[L<>()V\0".charAt(random.nextInt(11)) : spans == method ? 87 + random.nextInt(9) : random.nextInt(9));
                case 2 -> bytes[at] = seed[other];
                case 3 -> System.arraycopy(seed, other, bytes, at, Math.min(2 + random.nextInt(3), bytes.length - Math.max(at, other)));
                default -> bytes[at] += (random.nextBoolean() ? 1 : -1) << random.nextInt(3);
            }
        }
        return new Damaged(bytes, method.isEmpty() && (changes > 1 || bytes[7] != seed[7]));
    }
}
