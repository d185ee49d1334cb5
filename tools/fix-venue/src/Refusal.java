package fixvenue;

/** Bad input on the command line or the control port. */
final class Refusal extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    final int httpStatus;

    Refusal(int httpStatus, String message) {
        super(message);
        this.httpStatus = httpStatus;
    }

    static void unless(boolean condition, String message) {
        if (!condition) {
            throw new Refusal(400, message);
        }
    }
}
