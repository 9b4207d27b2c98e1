/** Has no loops and depends on nothing but its argument, so that its mutants can be run. */
public class Calculation {
    static long total;
    static byte small;
    int count;
    char letter;
    boolean flag;
    double weight;

    public static long compute(int n) {
        Calculation one = new Calculation(), other = n % 3 == 0 ? one : new Calculation();
        int[] ints = {n, n >> 1, -n};
        long[] longs = new long[2];
        short[][] grid = new short[2][3];
        float f = n / 3f;
        total = one.count = other.count += ints[n & 1]++;
        long l = longs[1] += (long) n << 35 | 7;
        double d = one.weight = l * 0.5 - f;
        grid[1][2] = (short) (small = (byte) (one.letter = (char) (n * 4099)));
        try {
            l += ints[n & 3] / (n - 5) % 7;
        } catch (ArithmeticException e) {
            l ^= 1;
        } catch (RuntimeException e) {
            l >>>= 3;
        }
        switch (n) {
            case 0: f = -f;
            case 1: d %= 3; break;
            case 2: other.flag = d < f || l >= total; break;
            default: f += (int) d + (float) l;
        }
        Object any = n > 1 ? ints : other;
        if (any instanceof int[]) l -= ((int[]) any).length;
        return mix(l, f, d, one.flag) + total + grid[1][2] + other.letter + small + longs[1];
    }

    static long mix(long l, float f, double d, boolean flag) {
        return flag ? l & (long) f : l * 31 + (long) (d + f) - (f != d ? 1 : 2);
    }
}
