package fixvenue;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import quickfix.FieldNotFound;
import quickfix.Message;
import quickfix.field.Account;
import quickfix.field.ClOrdID;
import quickfix.field.CxlRejReason;
import quickfix.field.ExecType;
import quickfix.field.OrigClOrdID;
import quickfix.field.Side;
import quickfix.field.Symbol;

/** Acts on the client's requests. It never checks whether a ClOrdID is new: the client must not repeat one. */
final class OrderEntry {
    /** A cancel, or a replace if it has terms. With hideStatus, a reject of it says that the order is Rejected. */
    private record Change(Message request, String clOrdId, String origClOrdId, Terms terms, boolean hideStatus) {
        boolean isReplace() {
            return terms != null;
        }
    }

    private final State state;
    private final Outbox outbox;
    private final Reports reports;
    private final Matching matching;
    private final List<Runnable> pending = new ArrayList<>();

    OrderEntry(State state, Outbox outbox, Reports reports, Matching matching) {
        this.state = state;
        this.outbox = outbox;
        this.reports = reports;
        this.matching = matching;
        state.orders().stream().filter(order -> !order.acknowledged && order.isOpen())
                .forEach(order -> pending.add(() -> accept(order)));
    }

    void newOrder(Message request, boolean pendingOnly) throws FieldNotFound {
        Order order = new Order();
        order.clOrdIds.add(request.getString(ClOrdID.FIELD));
        order.account = request.getOptionalString(Account.FIELD).orElse(null);
        order.symbol = request.getString(Symbol.FIELD);
        order.side = request.getChar(Side.FIELD);
        order.terms = Terms.of(request);
        order.quantity = matching.quantityUnder(order, order.terms);
        state.add(order);

        String problem = problem(order, order.terms);
        if (problem != null) {
            matching.reject(order, problem);
        } else if (pendingOnly) {
            outbox.queue(reports.event(order, ExecType.PENDING_NEW));
            pending.add(() -> accept(order));
        } else {
            accept(order);
        }
    }

    void cancelOrReplace(Message request, boolean replace, boolean pendingOnly, boolean hideStatus)
            throws FieldNotFound {
        Change change = new Change(request, request.getString(ClOrdID.FIELD), request.getString(OrigClOrdID.FIELD),
                replace ? Terms.of(request) : null, hideStatus);
        Order order = state.find(change.origClOrdId());
        if (rejects(change, order)) {
            return;
        }
        if (!pendingOnly) {
            apply(change, order);
            return;
        }
        order.pending = replace ? Status.PENDING_REPLACE : Status.PENDING_CANCEL;
        outbox.queue(reports.answer(order, replace ? ExecType.PENDING_REPLACE : ExecType.PENDING_CANCEL,
                change.clOrdId(), change.origClOrdId()));
        pending.add(() -> {
            order.pending = null;
            if (!rejects(change, order)) {
                apply(change, order);
            }
        });
    }

    void status(Message request) throws FieldNotFound {
        Order order = state.find(request.getString(ClOrdID.FIELD));
        outbox.queue(order == null ? reports.unknownOrder(request) : reports.status(order, request));
    }

    void actOnPending() {
        pending.forEach(Runnable::run);
        pending.clear();
    }

    private void accept(Order order) {
        if (order.isOpen()) {
            order.acknowledged = true;
            state.changed(order);
            outbox.queue(reports.event(order, ExecType.NEW));
            matching.work(order);
        }
    }

    private void apply(Change change, Order order) {
        order.clOrdIds.add(change.clOrdId());
        if (change.isReplace()) {
            order.terms = change.terms();
            order.quantity = matching.quantityUnder(order, order.terms);
        } else {
            order.closedAs = Status.CANCELED;
        }
        state.changed(order);
        outbox.queue(reports.answer(order, change.isReplace() ? ExecType.REPLACED : ExecType.CANCELED,
                change.clOrdId(), change.origClOrdId()));
        if (order.acknowledged) {
            matching.work(order);
        }
    }

    /** Sends an OrderCancelReject if the change cannot be made. */
    private boolean rejects(Change change, Order order) {
        int reason = CxlRejReason.UNKNOWN_ORDER;
        String text = null;
        if (order == null) {
            text = "unknown order";
        } else if (!order.isOpen()) {
            reason = CxlRejReason.TOO_LATE_TO_CANCEL;
            text = "the order is closed";
        } else if (!order.clOrdId().equals(change.origClOrdId())) {
            text = "OrigClOrdID is not the last accepted ClOrdID";
        } else if (!matches(change.request(), order)) {
            reason = CxlRejReason.BROKER_EXCHANGE_OPTION;
            text = "Symbol or Side differs from the order's";
        } else if (change.isReplace()) {
            reason = CxlRejReason.BROKER_EXCHANGE_OPTION;
            text = problem(order, change.terms());
        }
        if (text != null) {
            Status status = order == null || change.hideStatus() ? Status.REJECTED : order.status();
            outbox.queue(reports.cancelReject(change.request(), change.isReplace(), order, status, reason, text));
        }
        return text != null;
    }

    private static boolean matches(Message request, Order order) {
        return request.getOptionalString(Symbol.FIELD).orElse(order.symbol).equals(order.symbol)
                && request.getOptionalString(Side.FIELD).orElseThrow().equals(String.valueOf(order.side));
    }

    /** Why this order cannot have these terms, or null. */
    private String problem(Order order, Terms terms) {
        if (order.side != Side.BUY && order.side != Side.SELL) {
            return "unsupported Side";
        }
        String problem = terms.problem();
        if (problem != null) {
            return problem;
        }
        BigDecimal quantity = matching.quantityUnder(order, terms);
        if (quantity.signum() <= 0 || quantity.compareTo(order.cumQty()) < 0) {
            return "the quantity is too small";
        }
        boolean wouldTake = !terms.hasStop() && matching.isMarketable(order, terms);
        return terms.postOnly() && wouldTake ? "a post-only order would trade" : null;
    }
}
