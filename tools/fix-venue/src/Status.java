package fixvenue;

/** An order's status, with its value of OrdStatus (39). */
enum Status {
    PENDING_NEW('A'), NEW('0'), PARTIALLY_FILLED('1'), FILLED('2'), DONE_FOR_DAY('3'), CANCELED('4'),
    PENDING_CANCEL('6'), REJECTED('8'), EXPIRED('C'), PENDING_REPLACE('E');

    final char code;

    Status(char code) {
        this.code = code;
    }
}
