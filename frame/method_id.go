package frame

// MethodID is a class id and a method id, as the four bytes that start a method frame.
type MethodID uint32

// The methods of AMQP 0-9-1 and of RabbitMQ's extensions to it.
const (
	IDConnectionStart          MethodID = 10<<16 | 10
	IDConnectionStartOk        MethodID = 10<<16 | 11
	IDConnectionSecure         MethodID = 10<<16 | 20
	IDConnectionSecureOk       MethodID = 10<<16 | 21
	IDConnectionTune           MethodID = 10<<16 | 30
	IDConnectionTuneOk         MethodID = 10<<16 | 31
	IDConnectionOpen           MethodID = 10<<16 | 40
	IDConnectionOpenOk         MethodID = 10<<16 | 41
	IDConnectionClose          MethodID = 10<<16 | 50
	IDConnectionCloseOk        MethodID = 10<<16 | 51
	IDConnectionBlocked        MethodID = 10<<16 | 60
	IDConnectionUnblocked      MethodID = 10<<16 | 61
	IDConnectionUpdateSecret   MethodID = 10<<16 | 70
	IDConnectionUpdateSecretOk MethodID = 10<<16 | 71

	IDChannelOpen    MethodID = 20<<16 | 10
	IDChannelOpenOk  MethodID = 20<<16 | 11
	IDChannelFlow    MethodID = 20<<16 | 20
	IDChannelFlowOk  MethodID = 20<<16 | 21
	IDChannelClose   MethodID = 20<<16 | 40
	IDChannelCloseOk MethodID = 20<<16 | 41

	IDAccessRequest   MethodID = 30<<16 | 10
	IDAccessRequestOk MethodID = 30<<16 | 11

	IDExchangeDeclare   MethodID = 40<<16 | 10
	IDExchangeDeclareOk MethodID = 40<<16 | 11
	IDExchangeDelete    MethodID = 40<<16 | 20
	IDExchangeDeleteOk  MethodID = 40<<16 | 21
	IDExchangeBind      MethodID = 40<<16 | 30
	IDExchangeBindOk    MethodID = 40<<16 | 31
	IDExchangeUnbind    MethodID = 40<<16 | 40
	IDExchangeUnbindOk  MethodID = 40<<16 | 51

	IDQueueDeclare   MethodID = 50<<16 | 10
	IDQueueDeclareOk MethodID = 50<<16 | 11
	IDQueueBind      MethodID = 50<<16 | 20
	IDQueueBindOk    MethodID = 50<<16 | 21
	IDQueuePurge     MethodID = 50<<16 | 30
	IDQueuePurgeOk   MethodID = 50<<16 | 31
	IDQueueDelete    MethodID = 50<<16 | 40
	IDQueueDeleteOk  MethodID = 50<<16 | 41
	IDQueueUnbind    MethodID = 50<<16 | 50
	IDQueueUnbindOk  MethodID = 50<<16 | 51

	IDBasicQos          MethodID = 60<<16 | 10
	IDBasicQosOk        MethodID = 60<<16 | 11
	IDBasicConsume      MethodID = 60<<16 | 20
	IDBasicConsumeOk    MethodID = 60<<16 | 21
	IDBasicCancel       MethodID = 60<<16 | 30
	IDBasicCancelOk     MethodID = 60<<16 | 31
	IDBasicPublish      MethodID = 60<<16 | 40
	IDBasicReturn       MethodID = 60<<16 | 50
	IDBasicDeliver      MethodID = 60<<16 | 60
	IDBasicGet          MethodID = 60<<16 | 70
	IDBasicGetOk        MethodID = 60<<16 | 71
	IDBasicGetEmpty     MethodID = 60<<16 | 72
	IDBasicAck          MethodID = 60<<16 | 80
	IDBasicReject       MethodID = 60<<16 | 90
	IDBasicRecoverAsync MethodID = 60<<16 | 100
	IDBasicRecover      MethodID = 60<<16 | 110
	IDBasicRecoverOk    MethodID = 60<<16 | 111
	IDBasicNack         MethodID = 60<<16 | 120

	IDConfirmSelect   MethodID = 85<<16 | 10
	IDConfirmSelectOk MethodID = 85<<16 | 11

	IDTxSelect     MethodID = 90<<16 | 10
	IDTxSelectOk   MethodID = 90<<16 | 11
	IDTxCommit     MethodID = 90<<16 | 20
	IDTxCommitOk   MethodID = 90<<16 | 21
	IDTxRollback   MethodID = 90<<16 | 30
	IDTxRollbackOk MethodID = 90<<16 | 31
)

// The classes that a broker must tell apart.
const (
	ClassConnection = 10
	ClassBasic      = 60
)

// Class returns the class id.
func (id MethodID) Class() uint16 { return uint16(id >> 16) }

func newMethod(id MethodID) Method {
	switch id {
	case IDConnectionStart:
		return new(ConnectionStart)
	case IDConnectionStartOk:
		return new(ConnectionStartOk)
	case IDConnectionSecure:
		return new(ConnectionSecure)
	case IDConnectionSecureOk:
		return new(ConnectionSecureOk)
	case IDConnectionTune:
		return new(ConnectionTune)
	case IDConnectionTuneOk:
		return new(ConnectionTuneOk)
	case IDConnectionOpen:
		return new(ConnectionOpen)
	case IDConnectionOpenOk:
		return new(ConnectionOpenOk)
	case IDConnectionClose:
		return new(ConnectionClose)
	case IDConnectionCloseOk:
		return new(ConnectionCloseOk)
	case IDConnectionBlocked:
		return new(ConnectionBlocked)
	case IDConnectionUnblocked:
		return new(ConnectionUnblocked)
	case IDConnectionUpdateSecret:
		return new(ConnectionUpdateSecret)
	case IDConnectionUpdateSecretOk:
		return new(ConnectionUpdateSecretOk)
	case IDChannelOpen:
		return new(ChannelOpen)
	case IDChannelOpenOk:
		return new(ChannelOpenOk)
	case IDChannelFlow:
		return new(ChannelFlow)
	case IDChannelFlowOk:
		return new(ChannelFlowOk)
	case IDChannelClose:
		return new(ChannelClose)
	case IDChannelCloseOk:
		return new(ChannelCloseOk)
	case IDAccessRequest:
		return new(AccessRequest)
	case IDAccessRequestOk:
		return new(AccessRequestOk)
	case IDExchangeDeclare:
		return new(ExchangeDeclare)
	case IDExchangeDeclareOk:
		return new(ExchangeDeclareOk)
	case IDExchangeDelete:
		return new(ExchangeDelete)
	case IDExchangeDeleteOk:
		return new(ExchangeDeleteOk)
	case IDExchangeBind:
		return new(ExchangeBind)
	case IDExchangeBindOk:
		return new(ExchangeBindOk)
	case IDExchangeUnbind:
		return new(ExchangeUnbind)
	case IDExchangeUnbindOk:
		return new(ExchangeUnbindOk)
	case IDQueueDeclare:
		return new(QueueDeclare)
	case IDQueueDeclareOk:
		return new(QueueDeclareOk)
	case IDQueueBind:
		return new(QueueBind)
	case IDQueueBindOk:
		return new(QueueBindOk)
	case IDQueuePurge:
		return new(QueuePurge)
	case IDQueuePurgeOk:
		return new(QueuePurgeOk)
	case IDQueueDelete:
		return new(QueueDelete)
	case IDQueueDeleteOk:
		return new(QueueDeleteOk)
	case IDQueueUnbind:
		return new(QueueUnbind)
	case IDQueueUnbindOk:
		return new(QueueUnbindOk)
	case IDBasicQos:
		return new(BasicQos)
	case IDBasicQosOk:
		return new(BasicQosOk)
	case IDBasicConsume:
		return new(BasicConsume)
	case IDBasicConsumeOk:
		return new(BasicConsumeOk)
	case IDBasicCancel:
		return new(BasicCancel)
	case IDBasicCancelOk:
		return new(BasicCancelOk)
	case IDBasicPublish:
		return new(BasicPublish)
	case IDBasicReturn:
		return new(BasicReturn)
	case IDBasicDeliver:
		return new(BasicDeliver)
	case IDBasicGet:
		return new(BasicGet)
	case IDBasicGetOk:
		return new(BasicGetOk)
	case IDBasicGetEmpty:
		return new(BasicGetEmpty)
	case IDBasicAck:
		return new(BasicAck)
	case IDBasicReject:
		return new(BasicReject)
	case IDBasicRecoverAsync:
		return new(BasicRecoverAsync)
	case IDBasicRecover:
		return new(BasicRecover)
	case IDBasicRecoverOk:
		return new(BasicRecoverOk)
	case IDBasicNack:
		return new(BasicNack)
	case IDConfirmSelect:
		return new(ConfirmSelect)
	case IDConfirmSelectOk:
		return new(ConfirmSelectOk)
	case IDTxSelect:
		return new(TxSelect)
	case IDTxSelectOk:
		return new(TxSelectOk)
	case IDTxCommit:
		return new(TxCommit)
	case IDTxCommitOk:
		return new(TxCommitOk)
	case IDTxRollback:
		return new(TxRollback)
	case IDTxRollbackOk:
		return new(TxRollbackOk)
	}
	return nil
}
