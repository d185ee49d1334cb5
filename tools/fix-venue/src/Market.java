package fixvenue;

import java.math.BigDecimal;

/** A symbol's price, and the most that one order can fill at a time. Null means no limit. */
record Market(String symbol, BigDecimal price, BigDecimal available) {
    static Market initial(String symbol) {
        return new Market(symbol, BigDecimal.valueOf(60000), null);
    }
}
