package fixvenue;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import quickfix.FieldNotFound;
import quickfix.Message;
import quickfix.field.Account;
import quickfix.field.AvgPx;
import quickfix.field.BusinessRejectReason;
import quickfix.field.BusinessRejectRefID;
import quickfix.field.CashOrderQty;
import quickfix.field.ClOrdID;
import quickfix.field.CommCurrency;
import quickfix.field.CommType;
import quickfix.field.Commission;
import quickfix.field.CumQty;
import quickfix.field.CxlRejReason;
import quickfix.field.CxlRejResponseTo;
import quickfix.field.ExecID;
import quickfix.field.ExecInst;
import quickfix.field.ExecRefID;
import quickfix.field.ExecRestatementReason;
import quickfix.field.ExecTransType;
import quickfix.field.ExecType;
import quickfix.field.ExpireTime;
import quickfix.field.LastPx;
import quickfix.field.LastQty;
import quickfix.field.LeavesQty;
import quickfix.field.MsgSeqNum;
import quickfix.field.MsgType;
import quickfix.field.OrdRejReason;
import quickfix.field.OrdStatus;
import quickfix.field.OrdStatusReqID;
import quickfix.field.OrdType;
import quickfix.field.OrderID;
import quickfix.field.OrderQty;
import quickfix.field.OrigClOrdID;
import quickfix.field.Price;
import quickfix.field.RefMsgType;
import quickfix.field.RefSeqNum;
import quickfix.field.SessionRejectReason;
import quickfix.field.Side;
import quickfix.field.StopPx;
import quickfix.field.Symbol;
import quickfix.field.Text;
import quickfix.field.TimeInForce;
import quickfix.field.TransactTime;

/** Builds the venue's messages, with the fields and values that its version has. */
final class Reports {
    private static final String NO_ORDER_ID = "NONE";
    /** FIX gives every status reply this ExecID. */
    private static final String STATUS_EXEC_ID = "0";

    private final boolean fix42;
    private final State state;

    Reports(Version version, State state) {
        this.fix42 = version == Version.FIX42;
        this.state = state;
    }

    static Message message(String msgType) {
        Message message = new Message();
        message.getHeader().setString(MsgType.FIELD, msgType);
        return message;
    }

    /** Any change to an order but a trade. */
    Message event(Order order, char execType) {
        return execution(order, execType, state.newExecId());
    }

    /** The answer to a cancel or replace, whether pending or final. */
    Message answer(Order order, char execType, String clOrdId, String origClOrdId) {
        Message report = event(order, execType);
        report.setString(ClOrdID.FIELD, clOrdId);
        report.setString(OrigClOrdID.FIELD, origClOrdId);
        if (fix42 && execType == ExecType.REPLACED && order.status() == Status.NEW) {
            report.setChar(OrdStatus.FIELD, OrdStatus.REPLACED);
        }
        return report;
    }

    Message rejected(Order order, String text) {
        Message report = event(order, ExecType.REJECTED);
        report.setInt(OrdRejReason.FIELD, OrdRejReason.BROKER_EXCHANGE_OPTION);
        report.setString(Text.FIELD, text);
        return report;
    }

    Message restated(Order order) {
        Message report = event(order, ExecType.RESTATED);
        report.setInt(ExecRestatementReason.FIELD, ExecRestatementReason.BROKER_OPTION);
        return report;
    }

    Message doneForDay(Order order) {
        Message report = event(order, ExecType.DONE_FOR_DAY);
        report.setChar(OrdStatus.FIELD, Status.DONE_FOR_DAY.code);
        return report;
    }

    Message trade(Order order, Trade trade) {
        return withTrade(order, trade, trade.execId(), ExecType.TRADE, ExecTransType.NEW);
    }

    Message bust(Order order, Trade busted, String execId) {
        Message report = withTrade(order, busted, execId, ExecType.TRADE_CANCEL, ExecTransType.CANCEL);
        report.setString(ExecRefID.FIELD, busted.execId());
        return report;
    }

    Message correction(Order order, Trade old, Trade trade) {
        Message report = withTrade(order, trade, trade.execId(), ExecType.TRADE_CORRECT, ExecTransType.CORRECT);
        report.setString(ExecRefID.FIELD, old.execId());
        return report;
    }

    Message status(Order order, Message request) {
        Message report = execution(order, ExecType.ORDER_STATUS, STATUS_EXEC_ID);
        if (order.clOrdIds.size() > 1) {
            report.setString(OrigClOrdID.FIELD, order.clOrdIds.get(order.clOrdIds.size() - 2));
        }
        return asStatus(report, order.status(), request);
    }

    Message unknownOrder(Message request) {
        Message report = message(MsgType.EXECUTION_REPORT);
        copy(request, report, ClOrdID.FIELD, Account.FIELD, Symbol.FIELD, Side.FIELD);
        report.setString(OrderID.FIELD, NO_ORDER_ID);
        report.setString(ExecID.FIELD, STATUS_EXEC_ID);
        report.setChar(OrdStatus.FIELD, Status.REJECTED.code);
        report.setInt(OrdRejReason.FIELD, OrdRejReason.UNKNOWN_ORDER);
        report.setInt(LeavesQty.FIELD, 0);
        report.setInt(CumQty.FIELD, 0);
        report.setInt(AvgPx.FIELD, 0);
        stamp(report);
        return asStatus(report, Status.REJECTED, request);
    }

    /** The order is null if it is unknown. */
    Message cancelReject(Message request, boolean replace, Order order, Status status, int reason, String text) {
        Message reject = message(MsgType.ORDER_CANCEL_REJECT);
        copy(request, reject, ClOrdID.FIELD, OrigClOrdID.FIELD);
        reject.setString(OrderID.FIELD, order == null ? NO_ORDER_ID : order.orderId);
        reject.setChar(OrdStatus.FIELD, status.code);
        reject.setChar(CxlRejResponseTo.FIELD,
                replace ? CxlRejResponseTo.ORDER_CANCEL_REPLACE_REQUEST : CxlRejResponseTo.ORDER_CANCEL_REQUEST);
        reject.setInt(CxlRejReason.FIELD, reason);
        reject.setString(Text.FIELD, text);
        stamp(reject);
        return reject;
    }

    static Message businessReject(Message request, int reason) throws FieldNotFound {
        Message reject = referringTo(request, MsgType.BUSINESS_MESSAGE_REJECT);
        request.getOptionalString(ClOrdID.FIELD).ifPresent(id -> reject.setString(BusinessRejectRefID.FIELD, id));
        reject.setInt(BusinessRejectReason.FIELD, reason);
        return reject;
    }

    static Message sessionReject(Message request, int reason) throws FieldNotFound {
        Message reject = referringTo(request, MsgType.REJECT);
        reject.setInt(SessionRejectReason.FIELD, reason);
        return reject;
    }

    private static Message referringTo(Message request, String msgType) throws FieldNotFound {
        Message reject = message(msgType);
        reject.setString(RefSeqNum.FIELD, request.getHeader().getString(MsgSeqNum.FIELD));
        reject.setString(RefMsgType.FIELD, request.getHeader().getString(MsgType.FIELD));
        return reject;
    }

    private Message asStatus(Message report, Status status, Message request) {
        copy(request, report, OrdStatusReqID.FIELD);
        report.setChar(ExecType.FIELD, fix42 ? status.code : ExecType.ORDER_STATUS);
        if (fix42) {
            report.setChar(ExecTransType.FIELD, ExecTransType.STATUS);
        }
        return report;
    }

    private Message withTrade(Order order, Trade trade, String execId, char execType, char execTransType) {
        Message report = execution(order, execType, execId);
        if (fix42) {
            report.setChar(ExecType.FIELD, order.status() == Status.FILLED ? ExecType.FILL : ExecType.PARTIAL_FILL);
            report.setChar(ExecTransType.FIELD, execTransType);
        }
        set(report, LastQty.FIELD, trade.quantity());
        set(report, LastPx.FIELD, trade.price());
        if (trade.fee() != null) {
            set(report, Commission.FIELD, trade.fee());
            report.setChar(CommType.FIELD, CommType.ABSOLUTE);
            if (!fix42) {
                report.setString(CommCurrency.FIELD, order.quoteCurrency());
            }
        }
        return report;
    }

    private Message execution(Order order, char execType, String execId) {
        Message report = message(MsgType.EXECUTION_REPORT);
        report.setString(OrderID.FIELD, order.orderId);
        report.setString(ClOrdID.FIELD, order.clOrdId());
        report.setString(ExecID.FIELD, execId);
        report.setChar(ExecType.FIELD, execType);
        if (fix42) {
            report.setChar(ExecTransType.FIELD, ExecTransType.NEW);
        }
        report.setChar(OrdStatus.FIELD, order.status().code);
        if (order.account != null) {
            report.setString(Account.FIELD, order.account);
        }
        report.setString(Symbol.FIELD, order.symbol);
        report.setChar(Side.FIELD, order.side);
        set(report, OrderQty.FIELD, order.quantity);
        set(report, LeavesQty.FIELD, order.leavesQty());
        set(report, CumQty.FIELD, order.cumQty());
        set(report, AvgPx.FIELD, order.avgPx());
        setTerms(report, order.terms);
        stamp(report);
        return report;
    }

    private static void setTerms(Message report, Terms terms) {
        report.setChar(OrdType.FIELD, terms.type());
        report.setChar(TimeInForce.FIELD, terms.timeInForce());
        set(report, CashOrderQty.FIELD, terms.cashQuantity());
        set(report, Price.FIELD, terms.price());
        set(report, StopPx.FIELD, terms.stopPrice());
        if (terms.expireMillis() != null) {
            setTime(report, ExpireTime.FIELD, terms.expireMillis());
        }
        if (terms.postOnly()) {
            report.setChar(ExecInst.FIELD, '6');
        }
    }

    private static void set(Message message, int tag, BigDecimal value) {
        if (value != null) {
            message.setString(tag, Json.plain(value));
        }
    }

    private static void stamp(Message message) {
        setTime(message, TransactTime.FIELD, System.currentTimeMillis());
    }

    private static void setTime(Message message, int tag, long millis) {
        message.setUtcTimeStamp(tag, LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), ZoneOffset.UTC), true);
    }

    private static void copy(Message from, Message to, int... tags) {
        for (int tag : tags) {
            from.getOptionalString(tag).ifPresent(value -> to.setString(tag, value));
        }
    }
}
