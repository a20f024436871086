-- An endpoint is in error as soon as its lifetime is over, before its Error message is sent. One whose end is pending is disconnected.
CREATE OR ALTER VIEW broker._EndpointStates
AS
SELECT Handle, ConversationId, GroupId, IsInitiator, ServiceId, ContractId, Priority, NextSequence, BeganAt, ExpiresAt,
       FarHandle, FarService, FarServiceId, FarPriority, IsFarEndpointDeleted,
       CAST(CASE WHEN (SELECT TOP (1) 1 FROM broker._PendingEnds AS p WITH (NOLOCK) WHERE p.Handle = e.Handle) = 1 THEN 'DO'
                 WHEN State IN ('SO', 'CO') AND ExpiresAt <= SYSUTCDATETIME() THEN 'ER' ELSE State END AS char(2)) AS State
FROM broker._Endpoints AS e WITH (NOLOCK);
