// `rules exec` around shell scripts. tests/python/test_exec.py has terminals and PyTorch.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "cli/exec/crash.h"
#include "collectors/host/kernel_files.h"
#include "collectors/host/process_tree.h"
#include "outputs/actions/process.h"
#include "tests/collectors/readings.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"
#include "tests/support/watch_rig.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Exec : public ::testing::Test {
 protected:
  // A shell's command line in the temporary folder. It has `rules`, the double of NVML with the
  // settings in the file "gpus", and `job`, a command that runs `job_script`.
  std::vector<std::string> Shell(const std::string& line, const std::string& job_script) const {
    fs::permissions(dir.Write("bin/job", "#!/bin/sh\n" + job_script), fs::perms::owner_all);
    return {"env",
            "-C",
            dir.path(),
            "--default-signal",
            "--unset=CUDA_VISIBLE_DEVICES",
            fmt::format("PATH={}:{}/bin:/usr/bin:/bin",
                        fs::path(RulesProgram()).parent_path().string(), dir.path()),
            "LD_LIBRARY_PATH=" + NvmlDoubleFolder().string(),
            "NVML_DOUBLE=gpus",
            "TMPDIR=" + dir.path(),
            "sh",
            "-c",
            line};
  }
  CliResult Run(const std::string& line, const std::string& job_script) const {
    OutsideProgram program(Shell(line, job_script), "typed\n");
    const int code = program.Wait();
    return {code, program.output()};
  }
  std::string Read(const std::string& name) const { return ReadFile(dir.path() + "/" + name); }

  static pid_t Helper(const OutsideProgram& program, const std::string& name) {
    for (const ProcessState& one : ProcessTree("/proc", program.pid()).Scan()) {
      if (kernel::Read(fmt::format("/proc/{}/comm", one.pid)) == name + "\n") return one.pid;
    }
    return 0;
  }

  TempDir dir;
};

// The loops end by themselves, so that a test that fails leaves nothing behind.
constexpr const char* kWaitForGo = "for _ in $(seq 400); do [ -e go ] && break; sleep 0.05; done\n";

TEST_F(Exec, PassesOnInputAndBothOutputsUnchangedAndCleansUp) {
  const CliResult result = Run("rules exec -- job 'a b' --help >out 2>err",
                               "cat; echo \"$1|$2\"; echo step 1 loss 0.512 >&2\n"
                               "head -c 300000 /dev/urandom | tee bytes");
  EXPECT_EQ(result.code, 0) << Read("err");
  EXPECT_TRUE(Read("out") == "typed\na b|--help\n" + Read("bytes"));
  EXPECT_THAT(Read("err"), AllOf(HasSubstr("step 1 loss 0.512\n"), HasSubstr("PASSED")));
  for (const auto& entry : fs::directory_iterator(dir.path())) {
    EXPECT_THAT(entry.path().filename().string(), Not(HasSubstr("trainrules")));
  }
}

TEST_F(Exec, ExitsWithTheJobsFailureOrElseTheVerdict) {
  EXPECT_EQ(Run("rules exec -- job", "echo step 1 loss nan; exit 7").code, 7);
  EXPECT_EQ(Run("rules exec -- job", "printf 'step 1 loss nan'").code, 1);
  EXPECT_EQ(Run("rules exec --no-gpu -- job", "echo hello").code, 3);
  EXPECT_EQ(Run("rules exec -- job", "kill -SEGV $$").code, 139);
  EXPECT_EQ(Run("rules exec -- no-such-job", "").code, 127);
  EXPECT_EQ(Run("rules exec -- job | head -1", "exec yes").code, 0);
}

TEST_F(Exec, TheLogsOfAnEarlierJobPassNothing) {
  const std::string log = dir.Write("run/metrics.csv", "step,loss\n0,2\n1,1\n");
  fs::last_write_time(log, fs::last_write_time(log) - std::chrono::seconds(5));
  const CliResult stale = Run("rules exec run -- job", "true");
  EXPECT_EQ(stale.code, 3);
  EXPECT_THAT(stale.out, HasSubstr("the job added nothing"));
  EXPECT_EQ(Run("rules exec run -- job", "echo 2,0.9 >>run/metrics.csv").code, 0);
}

TEST_F(Exec, EpochsOnTheConsoleAreNotHeldAgainstABaselineOfSteps) {
  dir.Write("good/metrics.csv", "step,loss\n100,2\n200,1\n300,0.5\n");
  const CliResult result =
      Run("rules exec run --baseline good -- job",
          "cp -r good run; for i in 1 2 3; do echo \"Epoch $i/3 loss 0.$((9 - i))25\"; done");
  EXPECT_EQ(result.code, 0) << result.out;
}

TEST(Crash, MemoryThatWasOnlyMentionedIsNotTheCauseOfAnotherError) {
  const std::string later = "Traceback (most recent call last):\nKeyError: 'acc'\n";
  const auto cause = [](const std::string& text) { return exec::Diagnose(256, text, {}, 0).cause; };
  EXPECT_EQ(cause("eval: CUDA out of memory, so retrying\n" + later), "KeyError");
  EXPECT_EQ(cause("torch.OutOfMemoryError: CUDA out of memory.\n" + later), "out of GPU memory");
}

TEST_F(Exec, AMistakeStartsNothing) {
  dir.Write("c.yaml", "outputs: [slack: '${NO_SUCH_VARIABLE}']");
  for (const char* line : {"job", "-c c.yaml -- job", "--grace soon -- job", "--pattern '(' -- job",
                           "--log-dir c.yaml/logs -- job"}) {
    const CliResult result = Run(std::string("rules exec ") + line, "touch started");
    EXPECT_EQ(result.code, 2) << line << result.out;
  }
  EXPECT_FALSE(fs::exists(dir.path() + "/started"));
}

TEST_F(Exec, StopsAllOfAJobAndKillsWhatIgnoresThat) {
  const CliResult result =
      Run("rules exec --stop-on critical --grace 500ms -- job",
          "(setsid sh -c 'trap \"\" TERM; echo $$ >orphan; exec sleep 30' &)\n"
          "while [ ! -s orphan ]; do sleep 0.01; done\n"
          "trap 'echo saved; exit 9' TERM; echo step 3 loss nan; sleep 30 & wait");
  EXPECT_EQ(result.code, 1);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("stopping the job because of non_finite"), HasSubstr("saved"),
                    HasSubstr("killing the job"), Not(HasSubstr("CRITICAL job_crashed"))));
  EXPECT_FALSE(Process::Find(*ParsePid(Read("orphan"))));
}

TEST_F(Exec, NeitherADryRunNorAnOldFaultStopsAJob) {
  dir.Write("runs/old/log.csv", "step,loss\n1,nan\n");
  const std::string job = std::string(kWaitForGo) + "echo finished";
  OutsideProgram old(
      Shell("exec rules exec runs --stop-on critical -- job", "echo step 1 loss 0.512\n" + job));
  old.AwaitOutput("CRITICAL non_finite at step 1 in run old");
  old.AwaitOutput("loss 0.512");
  OutsideProgram dry({RulesProgram(), "exec", "--stop-on", "critical", "--dry-run", "--", "env",
                      "-C", dir.path(), "sh", "-c", "echo step 1 loss nan\n" + job});
  dry.AwaitOutput("would stop the job because of non_finite");
  dir.Write("go", "");
  for (OutsideProgram* program : {&old, &dry}) {
    EXPECT_EQ(program->Wait(), 1);
    EXPECT_THAT(program->output(), HasSubstr("finished"));
  }
}

TEST_F(Exec, PassesOnSignalsAndTakesNoneForACrash) {
  OutsideProgram program(Shell("exec rules exec -- job",
                               "trap 'echo checkpoint' USR1; sleep 30 & echo $! >child\n"
                               "echo step 1 loss 0.512; wait; wait"));
  program.AwaitOutput("loss");
  ::kill(program.pid(), SIGUSR1);
  program.AwaitOutput("checkpoint");
  ::kill(program.pid(), SIGTERM);
  EXPECT_EQ(program.Wait(), 143);
  EXPECT_THAT(program.output(), HasSubstr("PASSED"));
  EXPECT_FALSE(Process::Find(*ParsePid(Read("child"))));
}

TEST_F(Exec, TheJobOutlivesEachOfOurProcesses) {
  const std::string job = fmt::format("echo step 1 loss 0.512\n{}echo step 2 loss nan", kWaitForGo);
  OutsideProgram program(Shell("exec rules exec -- job", job));
  program.AwaitOutput("loss");
  for (const char* name : {"rules-watcher", "rules-relay"}) {
    const pid_t first = Helper(program, name);
    ASSERT_GT(first, 0);
    ::kill(first, SIGKILL);
    EXPECT_TRUE(
        Eventually([&] { return Helper(program, name) != 0 && Helper(program, name) != first; }));
  }
  ::kill(program.pid(), SIGKILL);
  program.Wait();
  dir.Write("go", "");
  EXPECT_TRUE(Eventually([&] { return program.output().find("FAILED") != std::string::npos; }));
  EXPECT_THAT(program.output(),
              AllOf(HasSubstr("the watcher ended with SIGKILL; starting it again"),
                    HasSubstr("step 2 loss nan")));
}

TEST_F(Exec, ALogThatCannotBeWrittenIsNoHang) {
  dir.Write("c.yaml", "rules: [{use: hang, params: {min_seconds: 0.2, factor: 0}}]");
  OutsideProgram program(
      Shell("exec rules exec -c c.yaml --stop-on critical --no-gpu --no-host --log-dir logs -- job",
            fmt::format("echo step 1 loss 0.512\n{0}rm go; seq 10\n{0}", kWaitForGo)));
  program.AwaitOutput("loss");
  const rlimit full_disk{0, 0};
  ASSERT_EQ(::prlimit(Helper(program, "rules-relay"), RLIMIT_FSIZE, &full_disk, nullptr), 0);
  dir.Write("go", "");
  program.AwaitOutput("not stopping the job for hang, since its output is not read");
  EXPECT_TRUE(program.IsRunning());
  dir.Write("go", "");
  EXPECT_EQ(program.Wait(), 1);
}

TEST_F(Exec, OutputAndReadingsJoinTheRunThatTheJobWrites) {
  dir.Write("runs/old/log.csv", "step,loss\n1,0.5\n");
  fs::last_write_time(dir.path() + "/runs/old/log.csv",
                      fs::file_time_type::clock::now() - std::chrono::hours(1));
  dir.Write("c.yaml", "outputs: [file: alerts.jsonl]");
  const CliResult result = Run(
      "rules exec -c c.yaml runs --log-dir runs --sample-every 50ms -- job >runs/slurm-1.out 2>&1",
      "echo pid $$ >gpus; mkdir runs/new; printf 'step,accuracy\\n7,0.5\\n' >runs/new/log.csv\n"
      "echo step 7 loss 0.512; while ! grep -qs xid runs/*/nvml.jsonl; do sleep 0.05; done\n"
      "echo xid 79 >>gpus; echo 'RuntimeError: CUDA error: unspecified launch failure'; exit 1");
  const std::string output = Read("runs/slurm-1.out");
  EXPECT_EQ(result.code, 1);
  EXPECT_THAT(output, AllOf(HasSubstr("during step 7 in run new"), HasSubstr("in 2 runs"),
                            HasSubstr("the job ended with status 1: Xid 79 on GPU 0")));
  EXPECT_THAT(Read("alerts.jsonl"), HasSubstr("job_crashed"));

  // The copy of our own alerts in slurm-1.out raises nothing.
  const Json later = RunJson(dir.path() + "/runs");
  ASSERT_THAT(later["alerts"].Pluck("rule"), ElementsAre("gpu_fault", "job_crashed"));
  EXPECT_EQ(later["alerts"][1]["caused_by"], later["alerts"][0]["id"].text());
}

TEST_F(Exec, AGpuThatSpinsIsAHangThoughNothingWasLogged) {
  dir.Write("c.yaml", "rules: [{use: hang, params: {min_seconds: 0.5}}]");
  const CliResult result = Run("rules exec -c c.yaml --stop-on critical --sample-every 50ms -- job",
                               "echo pid $$ utilization 100 traffic 0 watts 110 >gpus; sleep 30");
  EXPECT_EQ(result.code, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr("CRITICAL hang"), HasSubstr("draws only 110 W")));
}

TEST_F(Exec, ADriverThatBlocksHoldsNothingUp) {
  dir.Write("gpus", "blocks 1");
  EXPECT_EQ(Run("rules exec -- job", "echo step 1 loss nan").code, 1);
}

TEST_F(Exec, CuptiIsInjectedFromAnInstallationOrSaidToBeMissing) {
  const std::string job =
      "echo \"[$CUDA_INJECTION64_PATH $NVTX_INJECTION64_PATH]\"; ls -d \"$TRAINRULES_CUPTI_DIR\"";
  fs::create_directories(dir.path() + "/usr/bin");
  fs::copy_file(RulesProgram(), dir.path() + "/usr/bin/rules");
  EXPECT_THAT(Run("usr/bin/rules exec --cupti -- job", job).out,
              AllOf(HasSubstr("--cupti is off"), HasSubstr("[ ]")));
  const std::string library = dir.Write("usr/lib/trainrules/libtrainrules_cupti.so", "");
  EXPECT_THAT(Run("usr/bin/rules exec --cupti -- job", job).out,
              HasSubstr(fmt::format("[{0} {0}]\n{1}/trainrules-", library, dir.path())));
}

TEST_F(Exec, AWatchersOwnOutputInItsFolderIsNeitherDamageNorData) {
  for (const std::string format : {"text", "jsonl"}) {
    for (const char* file : {"own.log", "train.log"}) {
      const std::string folder = format + "-" + file;
      dir.Write(folder + "/train.log", "step 0 loss 0.512\n");
      const std::string output = folder + "/" + file;
      const std::string job = fmt::format(
          "until grep -qs watching {0}; do sleep 0.02; done; echo step 1 loss nan >>{1}/train.log\n"
          "until grep -q non_finite {0}; do sleep 0.02; done",
          output, folder);
      Run(fmt::format("timeout 15 job & rules watch {} --until-done --pid $! --format {} >>{} 2>&1",
                      folder, format, output),
          job);
      EXPECT_THAT(Read(output), AllOf(HasSubstr("FAILED  1 alert"), HasSubstr("Read 2 points"),
                                      Not(HasSubstr("damage"))));
      EXPECT_EQ(Dump(dir.path() + "/" + folder).size(), 2) << Read(output);
    }
  }
}

TEST_F(Exec, ASignalActionIsOurStopAndEachLaunchsCrashIsSent) {
  dir.Write("c.yaml", "actions: [signal: {pid_file: pid}]\noutputs: [file: alerts.jsonl]");
  const std::string line = "rules exec -c c.yaml --state state -- job";
  EXPECT_EQ(Run(line, "echo $$ >pid; echo step 1 loss nan; exec sleep 30").code, 1);
  EXPECT_EQ(Run(line, "exit 4").code, 4);
  EXPECT_EQ(Run(line, "exit 4").code, 4);
  std::vector<std::string> fired;
  for (const Json& alert : Json::ParseLines(Read("alerts.jsonl"))) {
    if (alert["state"] == "firing") fired.push_back(alert["rule"].text());
  }
  EXPECT_THAT(fired, ElementsAre("non_finite", "job_crashed", "job_crashed"));
}

std::string CauseOf(const std::string& output, int wait_status = W_EXITCODE(1, 0),
                    const std::vector<Readings>& readings = {}) {
  exec::MachineSigns signs;
  for (const Readings& one : readings) signs.Observe(one, 100);
  return exec::Diagnose(wait_status, output, signs, 100).cause;
}

TEST(Crash, NamesTheOpAndLineOfEachFormOfCheckNumerics) {
  for (const auto& [name, place] :
       std::map<std::string, std::string>{{"call_eager", "CheckNumerics at train.py:10"},
                                          {"call_graph", "CheckNumerics at train.py:10"},
                                          {"enabled_eager", "Log at train.py:6"},
                                          {"enabled_graph", "Log at train.py:6"}}) {
    EXPECT_EQ(CauseOf(ReadFile(ProjectPath("tests/fixtures/crashes/" + name + ".txt"))),
              "check_numerics found NaN in op " + place);
  }
}

TEST(Crash, NamesTheRootAndNotWhatFollowedOrWasHandled) {
  const std::string gpu =
      "[rank1]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n";
  const std::string nccl =
      "[rank0]:[E ProcessGroupNCCL.cpp:563] [Rank 0] Watchdog caught collective operation timeout: "
      "WorkNCCL(SeqNum=9, OpType=ALLREDUCE) ran for 600040 milliseconds before timing out.\n";
  const std::string other =
      "Traceback (most recent call last):\n  File \"/a/data.py\", line 12, in get\n"
      "  File \"/a/site-packages/b.py\", line 3, in c\nKeyError: 'label'\n"
      "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n";
  EXPECT_EQ(CauseOf(gpu + nccl), "out of GPU memory");
  EXPECT_EQ(CauseOf(nccl, SIGABRT), "NCCL time-out");
  EXPECT_EQ(CauseOf("node: NCCL INFO NCCL_IB_TIMEOUT set by environment to 22\n" + other),
            "KeyError at data.py:12");
  EXPECT_EQ(
      CauseOf("#trainrules time 10\n" + gpu + "#trainrules time 20\nstep 5 loss 0.512\n" + other),
      "KeyError at data.py:12");
  EXPECT_EQ(CauseOf("MemoryError\n"), "out of host memory");
  EXPECT_EQ(CauseOf("NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.\n"),
            "Xid 79");
  EXPECT_EQ(CauseOf("", SIGSEGV), "signal 11 (Segmentation fault)");

  const Readings oom_kill{.values = {{"host/oom_kills", 1}}};
  EXPECT_EQ(CauseOf("", SIGKILL), "a process was killed by SIGKILL");
  EXPECT_EQ(CauseOf("", SIGKILL, {oom_kill}), "out of host memory: the kernel killed a process");
  EXPECT_EQ(CauseOf(other, W_EXITCODE(1, 0), {oom_kill}), "KeyError at data.py:12");
  EXPECT_EQ(CauseOf(nccl, SIGABRT, {{"", "3", "", {{"xid", 48}, {"xid", 45}, {"xid", 31}}}}),
            "Xid 48 on GPU 3");
}

}  // namespace
}  // namespace trainrules::testing
