# Runs on: 2.6.2
import paddle

paddle.enable_static()
paddle.static.CompiledProgram(paddle.static.default_main_program()).with_data_parallel()
