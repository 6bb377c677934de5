import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import java.io.FileInputStream;
import java.util.ArrayList;
import java.util.List;

/** ReadPage DESCRIPTORS PAGE: prints how many letters Java's protobuf finds in a search's page. */
public class ReadPage {
  public static void main(String[] arguments) throws Exception {
    List<FileDescriptor> files = new ArrayList<>();
    for (FileDescriptorProto file :
        FileDescriptorSet.parseFrom(new FileInputStream(arguments[0])).getFileList()) {
      files.add(FileDescriptor.buildFrom(file, files.toArray(FileDescriptor[]::new)));
    }
    Descriptor type = files.get(files.size() - 1).findMessageTypeByName("SearchLettersResponse");
    DynamicMessage page = DynamicMessage.parseFrom(type, new FileInputStream(arguments[1]));
    System.out.println(page.getRepeatedFieldCount(type.findFieldByName("letters")));
  }
}
