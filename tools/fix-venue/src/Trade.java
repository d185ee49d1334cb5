package fixvenue;

import java.math.BigDecimal;

/** One fill of an order. The fee is in the quote currency, or null if there is none. */
record Trade(String execId, BigDecimal quantity, BigDecimal price, BigDecimal fee) {
    BigDecimal notional() {
        return quantity.multiply(price);
    }
}
