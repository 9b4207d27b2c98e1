// Unrolled and vectorised loops do exactly their iterations: for every length, at the ends of int, and on overlap.
// flags: -Xbatch
import java.util.Arrays;
import java.util.Random;

public class WidenedLoops {
    static long up(int from, int to) { long s = 0; for (int i = from; i < to; i++) s = s * 3 + i; return s; }
    static long upTo(int from, int to) { long s = 0; for (int i = from; i <= to; i += 3) s = s * 3 + i; return s; }
    static long down(int from, int to) { long s = 0; for (int i = from; i > to; i--) s = s * 3 + i; return s; }
    static long downTo(int from, int to) { long s = 0; for (int i = from; i >= to; i -= 2) s = s * 3 + i; return s; }
    static int find(int[] a, int n, int x) { int i = 0; while (i < n && a[i] != x) i++; return i; }
    static int sum(int[] a, int from, int n) { int s = 5; for (int i = from; i < n; i++) s += a[i]; return s; }
    static int dot(int[] a, int k, int n) { int s = 0; for (int i = 0; i < n; i++) s ^= a[i] * a[i + k]; return s; }
    static long bits(long[] a, int n) { long s = 1; for (int i = 0; i < n; i++) s += a[i] >>> 7 ^ a[i] << 67; return s; }
    static int bytes(byte[] a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
    static int prefix(int[] a, int[] b, int n) { int s = 0; for (int i = 0; i < n; i++) b[i] = s += a[i]; return s; }
    static void shift(byte[] a, int n) { for (int i = 0; i < n; i++) a[i] = (byte) (a[i] >>> 3 ^ 91); }
    static void move(int[] a, int from, int[] b, int to, int n) { for (int i = 0; i < n; i++) b[to + i] = a[from + i] >> 1 ^ 0x55555555; }
    static void back(int[] a, int n) { for (int i = n - 1; i > 0; i--) a[i] = a[i - 1] + i; }
    static void gather(int[] a, int[] b, int n) { for (int i = 0; i < n; i++) b[i] = a[a[i] & 255]; }
    static int choose(int[] a, int n) { int s = 0; for (int i = 0; i < n; i++) s = a[i] < 0 ? s + 3 : s ^ a[i]; return s; }

    public static void main(String[] args) {
        Random random = new Random(1);
        int[] a = random.ints(300).toArray(), b = new int[300];
        long[] longs = random.longs(300).toArray();
        byte[] small = new byte[300];
        long hash = 0;
        for (int round = 0; round < 3000; round++) {
            int n = round < 2000 ? 200 : round % 100, k = round % 11, max = Integer.MAX_VALUE, min = Integer.MIN_VALUE;
            random.nextBytes(small);
            shift(small, n);
            move(a, k, round % 2 == 0 ? a : b, round % 7, n);
            back(b, n);
            long[] results = {
                up(max - n, max), up(min, min + n), up(n, k), upTo(max - 3 - n, max - 3), upTo(min, min + n),
                down(min + n, min), down(max, max - n), downTo(min + 2 + n, min + 2), downTo(max, max - n),
                find(a, 250, a[n]), find(a, n, 0), sum(a, k, n), dot(a, k, n), bits(longs, n), bytes(small, n), choose(a, n),
                Arrays.hashCode(b), prefix(a, b, n), Arrays.hashCode(a), Arrays.hashCode(b),
            };
            gather(a, b, n);
            a[n] = random.nextInt();
            hash = 31 * hash + Arrays.hashCode(results);
            if (round % 500 == 499) System.out.println(hash);
        }
        for (int length = 100; length < 105; length++) {
            int[] target = new int[length];
            try {
                gather(length == 100 ? Arrays.copyOf(a, 250) : a, target, 200);
            } catch (ArrayIndexOutOfBoundsException e) {
                System.out.println(Arrays.hashCode(target));
            }
        }
    }
}
