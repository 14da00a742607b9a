"""Runs MPI jobs on this machine alone, and reads what trace.c records of them."""

import collections
import os
import shlex
import shutil

from harness import ExampleTest

# For Open MPI: any user, more ranks than cores, and traffic only by shared memory and loopback.
# Its mpirun still listens on every interface while a job lasts: it cannot start without that port.
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_hwloc_base_binding_policy="none",
    PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",
    OMPI_MCA_mpi_yield_when_idle="1",
    OMPI_MCA_plm="isolated",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_btl_vader_single_copy_mechanism="none",
    OMPI_MCA_oob_tcp_if_include="lo",
    OMPI_MCA_odls_base_sigkill_timeout="0",
    HWLOC_COMPONENTS="-gl,-opencl",
    # MPI itself leaks.
    ASAN_OPTIONS=os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0",
)


class MpiTest(ExampleTest):
    mpirun = shlex.quote(os.environ["MPIRUN"])

    def job(self, commands):
        """The line that runs each command on one rank."""
        return f"{self.mpirun} " + " : ".join(f"-n 1 {command}" for command in commands)

    def traces(self, commands):
        """For each rank, the numbers that it recorded, by event and step."""
        folder = self.folder / "trace"
        folder.mkdir()
        self.output(self.job(commands))
        traces = [collections.defaultdict(dict) for _ in commands]
        for rank, trace in enumerate(traces):
            for line in (folder / str(rank)).read_text().strip().splitlines():
                event, step, *numbers = line.split()
                trace[event][int(step)] = [float(number) for number in numbers]
        shutil.rmtree(folder)
        return traces
