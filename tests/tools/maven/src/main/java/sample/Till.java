package sample;

public final class Till {
    public static int taxPercent() {
        return 20;
    }

    public int total(int net) {
        return net + net * taxPercent() / 100;
    }
}
