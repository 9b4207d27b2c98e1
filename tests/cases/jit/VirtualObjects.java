// Objects that are merged or locked, but never escape, behave as real ones: also when the code deoptimises or throws.
// HotSpot 17 loses a lock here if it is allowed to eliminate them.
// flags: -Xbatch -XX:-EliminateLocks
public class VirtualObjects {
    static final int N = 60_000;
    static final Object SHARED = new Object(), OTHER = new Object();
    static int counter;

    static class Cell {
        int value;
        volatile long other;

        Cell(int value) { this.value = value; }

        synchronized int add(int amount, boolean rare) {
            synchronized (OTHER) {
                synchronized (this) {
                    if (rare) System.out.println(Thread.holdsLock(this) + " " + Thread.holdsLock(OTHER) + " " + value);
                    value += 100 / amount;
                }
            }
            return value;
        }
    }

    static int locked(int amount, boolean rare) {
        Cell cell = new Cell(amount);
        int result;
        synchronized (SHARED) {
            result = cell.add(amount, rare);
        }
        if (rare) System.out.println(Thread.holdsLock(cell) + " " + Thread.holdsLock(SHARED));
        return result;
    }

    static int caught(int amount) {
        Cell cell = new Cell(amount);
        synchronized (cell) {
            try {
                return cell.add(amount, false);
            } catch (ArithmeticException e) {
                cell.notify();
                return Thread.holdsLock(OTHER) ? -1 : -2;
            }
        }
    }

    static long merged(int i, boolean rare) {
        Cell cell = i % 3 == 0 ? new Cell(i) : new Cell(-i);
        if (i % 5 == 0) cell = new Cell(cell.value + 1);
        cell.other += i;
        if (rare) System.out.println(cell.value + " " + cell.other);
        return cell.value + cell.other;
    }

    static int aliased(int i) {
        Cell first = new Cell(1), either = i % 2 == 0 ? first : new Cell(2);
        Cell same = new Cell(3), a = new Cell(4), b = new Cell(5);
        if (i % 3 == 0) a = b = same;
        either.value += 10;
        a.value *= 2;
        return first.value * 100 + b.value;
    }

    static long swapped(int count, int rare) {
        Cell a = new Cell(1), b = new Cell(2);
        Long sum = 0L;
        int[] pair = {0, 1};
        for (int i = 0; i < count; i++) {
            Cell old = a;
            a = b;
            b = i % 4 == 0 ? new Cell(old.value + i) : old;
            a.value ^= i;
            sum += a.value;
            pair = new int[] {pair[1], pair[0] + pair.length};
            if (i == rare) System.out.println(a.value + " " + b.value + " " + (a == b) + " " + (sum == Long.valueOf(sum)) + " " + pair[1]);
        }
        return sum + a.value * 31L + b.value + pair[0];
    }

    static void count(int times) {
        for (int i = 0; i < times; i++) synchronized (SHARED) { counter++; }
    }

    public static void main(String[] args) throws Exception {
        long sum = 0;
        for (int i = 1; i < N; i++) sum += locked(i, false) + caught(i) + merged(i, false) + aliased(i) + swapped(i % 9, -1);
        System.out.println(sum);
        try {
            locked(0, false);
        } catch (ArithmeticException e) {
            System.out.println(Thread.holdsLock(SHARED) + " " + Thread.holdsLock(OTHER));
        }
        System.out.println(caught(0) + " " + locked(5, true) + " " + merged(15, true) + " " + swapped(8, 5));
        for (int i = 0; i < N; i++) sum += caught(i % 2);
        Thread rival = new Thread(() -> { for (int i = 0; i < 2000; i++) count(103); });
        rival.start();
        for (int i = 0; i < 2000; i++) count(101);
        rival.join();
        System.out.println(sum + " " + counter);
    }
}
