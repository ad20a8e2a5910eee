#!/bin/bash
# A private Slurm on this machine's loopback, for trying the sbatch files. Needs Debian's slurmctld, slurmd and munge.
#
#   scripts/slurm/local_cluster.sh start FOLDER     then: export SLURM_CONF=FOLDER/slurm.conf
#   scripts/slurm/local_cluster.sh stop FOLDER
#
# The machine poses as two nodes with the feature `a100`, so that multi-node jobs run too. They have no GPU:
#   sbatch --gres=none --cpus-per-task=1 --mem=1G FILE
set -euo pipefail
action=${1:?start or stop} folder=$(realpath -m "${2:?a folder for its state}")
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin

if [ "$action" = stop ]; then
    scancel --me || true
    cat "$folder"/*.pid | xargs kill
    exit
fi

mkdir -p "$folder"/{state,node1,node2}
head -c 1024 /dev/urandom | install -m 600 /dev/stdin "$folder/munge.key"
munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munge.pid" \
    --log-file="$folder/munge.log" --seed-file="$folder/munge.seed"

port=${SLURM_LOCAL_PORT:-16817} host=$(hostname -s)
node="NodeHostname=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000 Features=a100"
cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$folder/munge.socket
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/%n.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node1 Port=$((port + 1)) $node
NodeName=node2 Port=$((port + 2)) $node
PartitionName=local Nodes=ALL Default=YES MaxTime=INFINITE
CONF
slurmctld -c
slurmd -N node1
slurmd -N node2

for _ in $(seq 60); do
    [ "$(sinfo --noheader --states=idle --format=%D)" = 2 ] && exit
    sleep 0.5
done
echo "the nodes did not come up: see the logs in $folder" >&2
exit 1
