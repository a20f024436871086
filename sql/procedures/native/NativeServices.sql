-- Stands for sys.services in ported scripts.
CREATE OR ALTER VIEW broker.NativeServices
AS
SELECT s.Name AS name, s.ServiceId AS service_id, 1 AS principal_id, COALESCE(n.ObjectId, -n.QueueId) AS service_queue_id
FROM broker._Services AS s WITH (NOLOCK)
JOIN broker._NativeQueues AS n ON n.QueueId = s.QueueId;
