public class Main {
    static class Helper {
        static String word() { return "ran"; }
    }

    public static void main(String[] args) {
        System.out.println(Helper.word());
    }
}
