package fixvenue;

import quickfix.SessionID;

/** The versions of FIX that the venue speaks. */
enum Version {
    FIX42("FIX.4.2", "FIX42.xml"),
    FIX44("FIX.4.4", "FIX44.xml"),
    FIX50SP2("FIXT.1.1", "FIX50SP2.xml");

    final String beginString;
    final String dictionary;

    Version(String beginString, String dictionary) {
        this.beginString = beginString;
        this.dictionary = dictionary;
    }

    static Version named(String name) {
        return switch (name) {
            case "4.2" -> FIX42;
            case "4.4" -> FIX44;
            case "5.0SP2" -> FIX50SP2;
            default -> throw new IllegalArgumentException("--version must be 4.2, 4.4 or 5.0SP2");
        };
    }

    SessionID sessionId() {
        return new SessionID(beginString, "VENUE", "LEDGER");
    }
}
